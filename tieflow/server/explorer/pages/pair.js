// Two users: their scores, and why.

import { get } from "../api.js";
import { html } from "../dom.js";
import { count, counted, milliseconds, percent, score } from "../format.js";
import { changed, named, period, userLink } from "../links.js";
import { bar, card, figures, grid, heading, isSmall, nothing, periodForm } from "../widgets.js";
import { evidenceCard } from "./evidence.js";

function summary({ cooccurrences, places, contributions }) {
  if (cooccurrences) return `Seen together ${counted(cooccurrences, "time")}, at ${counted(places, "place")}`;
  return contributions.length ? "Never seen together, but they visit the same places" : "Never seen together";
}

function reasons({ strength_reasons: found, strength_note: note }) {
  if (!found?.length) return nothing(note ?? "Nothing sets this pair apart from others.");
  const item = ({ reason, odds_factor: factor }) =>
    html(
      "li",
      html(
        `span.factor.${factor >= 1 ? "meet" : "idle"}`,
        factor >= 1 ? `× ${score(factor)}` : `÷ ${score(1 / factor)}`,
      ),
      reason,
    );
  return html("ul.reasons", found.map(item));
}

function influences(pair) {
  const most = Math.max(pair.influence_ab, pair.influence_ba);
  const direction = ([lead, follow]) =>
    html(
      "li",
      html(
        "span.label",
        named(pair[lead]),
        html("span.muted", " leads, "),
        named(pair[follow]),
        html("span.muted", " follows"),
      ),
      html("strong", score(pair[`influence_${lead}${follow}`])),
      bar(pair[`influence_${lead}${follow}`] / most, lead),
      html(
        "small.muted",
        `followship ${score(pair[`followship_${lead}${follow}`])} · breadth ${score(pair[`breadth_${lead}${follow}`])}`,
      ),
    );
  return html("ul.influences", ["ab", "ba"].map(direction));
}

export async function pairPage({ a, b, order, survey }) {
  const status = await get("status");
  const strength = Boolean(survey) || isSmall(status) || "if_ready";
  const pair = await get("pair", { a, b, strength, explain: true, ...period() });
  const offer = html("a", { href: changed({ survey: 1 }) }, "Work it out");
  const isUnready = pair.strength == null && strength !== true;
  const title = [
    html("span.who.a", userLink(pair.a)),
    html("span.muted", " & "),
    html("span.who.b", userLink(pair.b)),
  ];
  return [
    heading("Pair", title, summary(pair), periodForm()),
    figures(
      ["Strength", percent(pair.strength), "the chance of a tie"],
      ["EBM", score(pair.ebm), "diversity and frequency"],
      ["Co-occurrences", count(pair.cooccurrences), `within ${status.window} of each other`],
      ["Diversity", score(pair.diversity), "effective number of places"],
      ["Weighted frequency", score(pair.weighted_frequency), "quiet places count more"],
    ),
    grid(
      evidenceCard(pair, order, milliseconds(status.half_life)),
      card(
        { title: "Who follows whom", about: "Influence: going where the other has been", columns: 6 },
        influences(pair),
      ),
      card(
        { title: "Why this strength", about: "What each fact does to the odds of a tie", columns: 6 },
        isUnready ? nothing("Strength needs a survey of the whole store. ", offer) : reasons(pair),
      ),
    ),
  ];
}
