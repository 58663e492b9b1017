// Charts are drawn as they come near the screen, and all at once before printing.
const PRINT = { width: 670, height: 900, half: 325, panel: 220, font: 10 };
const TICK_WIDTH = 105;
const config = {
  displaylogo: false,
  modeBarButtons: [["zoom2d", "pan2d", "resetScale2d"]],
  // On a touch screen, dragging scrolls the page, so the zoom buttons have no use.
  displayModeBar: matchMedia("(hover: hover)").matches && "hover",
};
const charts = document.querySelectorAll(".chart");

// A legend that wraps gets more height, so that it takes none from the plot.
function legendHeight({ data, layout }, width) {
  const names = data.filter((trace) => trace.showlegend !== false).map((trace) => trace.name);
  if (!layout.showlegend) return 0;
  const widest = 50 + 7 * Math.max(...names.map((name) => name.length));
  return 19 * (Math.ceil(names.length / Math.max(1, Math.floor((width - 70) / widest))) - 1);
}

function draw(chart, width = chart.clientWidth, tallest = Infinity) {
  if (!width || chart.layout?.width === width) return;
  const figure = JSON.parse(chart.nextElementSibling.textContent);
  const { layout } = figure;
  layout.height = Math.min(layout.height + legendHeight(figure, width), tallest);
  layout.width = width;
  if (printing) {
    layout.font.size = PRINT.font;
    for (const { title } of [layout.xaxis, layout.yaxis]) title.font.size = PRINT.font;
  }
  layout.uirevision = "keep the reader's zoom";
  if (!config.displayModeBar) layout.dragmode = false;
  if (layout.xaxis.type === "date") layout.xaxis.nticks = Math.floor(width / TICK_WIDTH) + 1;
  Plotly.react(chart, figure.data, layout, config);
}

const near = new IntersectionObserver(
  (entries) => entries.forEach(({ target, isIntersecting }) => isIntersecting && draw(target)),
  { rootMargin: "500px" },
);
let printing = false;
function watch() {
  near.disconnect();
  if (printing) return;
  charts.forEach((chart) => near.observe(chart));
}

watch();
addEventListener("resize", watch);
addEventListener("beforeprint", () => {
  printing = true;
  watch();
  for (const chart of charts) {
    if (chart.closest("details:not([open])")) continue;
    const width = chart.closest(".panel:not(.wide)") ? PRINT.half : PRINT.width;
    draw(chart, width, chart.closest(".panel") ? PRINT.panel : PRINT.height);
  }
});
addEventListener("afterprint", () => {
  printing = false;
  watch();
});
