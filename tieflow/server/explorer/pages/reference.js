// The OpenAPI description as a page, with a form to try each endpoint.

import { checked, queryString, send } from "../api.js";
import { html, put } from "../dom.js";
import { address } from "../links.js";
import { card, grid, heading } from "../widgets.js";

const MOST_SHOWN_CHARACTERS = 20_000;

/** Text with `code` in it. */
const prose = (text = "") => text.split("`").map((part, at) => (at % 2 ? html("code", part) : part));

const withoutNull = (schema) => ({ ...schema, ...schema.anyOf?.find(({ type }) => type !== "null") });

/** A schema in the notation of TypeScript. */
function outline(schema, spec, indent = "") {
  const inner = (each) => outline(each, spec, indent);
  if (schema.$ref) return inner(spec.components.schemas[schema.$ref.split("/").pop()]);
  if (schema.anyOf) return schema.anyOf.map(inner).join(" | ");
  if (schema.const) return JSON.stringify(schema.const);
  if (schema.enum) return schema.enum.map((value) => JSON.stringify(value)).join(" | ");
  if (schema.type === "array")
    return `[${schema.prefixItems?.map(inner).join(", ") ?? `${inner(schema.items)}, …`}]`;
  if (!schema.properties) return schema.format ?? schema.type;
  const field = ([name, each]) => `${indent}  ${name}: ${outline(each, spec, `${indent}  `)}\n`;
  return `{\n${Object.entries(schema.properties).map(field).join("")}${indent}}`;
}

function parameterRow({ name, required, schema: given }) {
  const schema = withoutNull(given);
  const others = schema.anyOf?.flatMap((each) => each.const ?? []) ?? [];
  const values = schema.enum ?? (schema.type === "boolean" && ["true", "false", ...others]);
  const control = values
    ? html(
        "select",
        { name },
        html("option", { value: "" }, `${schema.default ?? ""}`),
        values.filter((value) => value !== `${schema.default}`).map((value) => html("option", value)),
      )
    : html("input", { name, required, placeholder: required ? "required" : schema.default });
  const range = schema.maximum <= 1000 && ` From ${schema.minimum} to ${schema.maximum}.`;
  return html(
    "label.parameter",
    html("code", name),
    control,
    html("small.muted", prose(schema.description), range),
  );
}

async function attempt(path, form, output) {
  const { body, ...parameters } = Object.fromEntries(new FormData(form));
  const [url, stop] = [`.${path}${queryString(parameters)}`, new AbortController()];
  const response = await send(url, { body, signal: stop.signal });
  const isStream = response.headers.get("Content-Type").startsWith("text/event-stream");
  const text = isStream
    ? new TextDecoder().decode((await response.body.getReader().read()).value)
    : JSON.stringify(await response.json(), null, 2);
  stop.abort();
  const cut = text.length > MOST_SHOWN_CHARACTERS ? `${text.slice(0, MOST_SHOWN_CHARACTERS)}\n…` : text;
  put(output, `${response.status} ${url.slice(1)}\n\n${cut}`);
}

function endpoint({ path, method, operation }, spec, opened) {
  const [summary, ...more] = operation.description.split("\n\n");
  const jsonOf = (part) => part?.content["application/json"]?.schema;
  const [takes, gives] = [jsonOf(operation.requestBody), jsonOf(operation.responses[200])];
  const output = html("pre", { tabindex: 0 }, gives ? outline(gives, spec) : "text/event-stream");
  const onsubmit = (event) => {
    event.preventDefault();
    attempt(path, event.target, output).catch((error) => put(output, error.message));
  };
  const ontoggle = ({ newState }) =>
    newState === "open" && history.replaceState(null, "", address("api", { open: operation.operationId }));
  const form = html(
    "form",
    { onsubmit },
    more.map((text) => html("p", prose(text))),
    operation.parameters?.toSorted((a, b) => b.required - a.required).map(parameterRow),
    takes && [
      html("textarea", { name: "body", rows: 3, "aria-label": "Body" }, '{"pairs": [["ada1", "hana10"]]}'),
      html("pre", outline(takes, spec)),
    ],
    html("button", "Send"),
  );
  return html(
    "details.endpoint",
    { open: operation.operationId === opened, ontoggle },
    html(
      "summary",
      html(`span.method.${method === "get" ? "a" : "b"}`, method),
      html("code", path),
      html("span.muted", prose(summary)),
    ),
    html("div", form, output),
  );
}

export async function referencePage({ open }) {
  const spec = await (await checked(await send("openapi.json"))).json();
  const endpoints = Object.entries(spec.paths).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, operation]) => ({ path, method, operation })),
  );
  const groups = Map.groupBy(endpoints, ({ operation }) => operation.tags[0]);
  const failure = endpoints[0].operation.responses.default;
  return [
    heading("API", `tieflow ${spec.info.version} over HTTP`, [
      "Read-only, with the JSON of the command line. For client generators: ",
      html("a", { href: "openapi.json" }, "openapi.json"),
    ]),
    grid(
      [...groups].map(([title, group]) =>
        card(
          { title },
          group.map((each) => endpoint(each, spec, open)),
        ),
      ),
      card(
        { title: "Errors", about: prose('Each is `{"error": {"code", "message"}}`, and its code is stable') },
        html(
          "ul.chips",
          failure.description.split(", ").map((text) => html("li", prose(text))),
        ),
      ),
    ),
  ];
}
