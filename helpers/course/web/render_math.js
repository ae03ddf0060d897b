// Typeset each .math element with KaTeX, and scale down a formula that overflows its container.
document.addEventListener("DOMContentLoaded", () => {
  const MIN_SCALE = 0.6; // below this, the formula scrolls

  for (const element of document.querySelectorAll(".math")) {
    // Sphinx wraps the source in \( \) or \[ \].
    const source = element.textContent.trim().replace(/^\\[([](.*)\\[)\]]$/s, "$1");
    katex.render(source, element, {
      displayMode: element.tagName === "DIV",
      throwOnError: false,
      strict: false,
    });
  }

  const fitFormula = (container) => {
    container.style.fontSize = "";
    const formula = container.querySelector(".katex-html");
    formula.style.width = "max-content";
    const scale = container.clientWidth / (formula.offsetWidth + 8);
    formula.style.width = "";
    if (scale > 0 && scale < 1) container.style.fontSize = `${Math.max(scale, MIN_SCALE)}em`;
  };
  const observer = new ResizeObserver((entries) =>
    requestAnimationFrame(() => entries.forEach(({ target }) => fitFormula(target))),
  );
  const containers = document.querySelectorAll(".katex-display");
  document.body.offsetHeight; // forces layout, which starts loading the fonts
  window.mathReady = document.fonts.ready.then(() => {
    containers.forEach(fitFormula);
    containers.forEach((container) => observer.observe(container));
  });
});
