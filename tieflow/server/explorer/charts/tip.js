// One tooltip for all charts. It follows the pointer, and appears on keyboard focus too.

import { html, put } from "../dom.js";

const box = document.querySelector("#tip");

export const hideTip = () => (box.hidden = true);

function showAt(x, y, [title, ...lines]) {
  put(
    box,
    html("strong", title),
    lines.map((line) => line && html("div", line)),
  ).hidden = false;
  box.style.left = `${Math.max(4, Math.min(x + 14, innerWidth - box.offsetWidth - 20))}px`;
  box.style.top = `${y + 16 + box.offsetHeight > innerHeight ? y - box.offsetHeight - 8 : y + 16}px`;
}

/** Attributes that give an element a tooltip of a title and some lines. */
export const tip = (...lines) => ({
  onpointermove: (event) => showAt(event.clientX, event.clientY, lines),
  onfocus: ({ target }) => {
    const { right, bottom } = target.getBoundingClientRect();
    if (target.matches(":focus-visible")) showAt(right - 14, bottom - 12, lines);
  },
  onpointerleave: hideTip,
  onblur: hideTip,
});
