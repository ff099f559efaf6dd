const HEADING = "h1[tabindex], h2[tabindex]";

/**
 * A browser sends the focus back to the top of the page when the control that has it is removed. This sends it to
 * the nearest heading instead, so that someone who uses the keyboard or a screen reader keeps their place.
 */
export function keepFocus(): void {
  let path: Element[] = [];
  addEventListener("focusin", (event) => {
    path = event.composedPath().filter((target) => target instanceof Element);
  });
  new MutationObserver(() => {
    if (document.activeElement !== document.body || path[0]?.checkVisibility()) return;
    path
      .flatMap((ancestor) => [...ancestor.querySelectorAll<HTMLElement>(HEADING)])
      .find((heading) => heading.checkVisibility())
      ?.focus({ preventScroll: true });
  }).observe(document.body, { childList: true, subtree: true, attributeFilter: ["hidden"] });
}
