// A section's chart, drawn from the rows that its filter leaves. A row maps column titles to cells,
// and lacks a column that is blank throughout.
'use strict';

const PALETTE = ['#2f6fd6', '#e08a1e', '#1f9d7a', '#c4508f', '#7d5fd0', '#3aa9d4', '#9a7b3c', '#78838f'];
const SHAPES = ['circle', 'triangle', 'rect', 'rectRot'];
const MOST_POINTS = 3000, MOST_LEGEND_ENTRIES = 16, FIGURE_WIDTH = 56, NARROW = 700;

// These have a bar for each row on the table's page, and the others a point for each row.
const PAGED_CHARTS = new Set(['networks', 'wins', 'tuning']);

const themeColour = name => getComputedStyle(document.documentElement).getPropertyValue(name);
const layerName = row => `${row.Network.text}/${row.Layer.text}`;
const having = (rows, title) => rows.filter(row => row[title]?.number > 0);
const varies = (rows, title) => rows.some(row => row[title].text !== rows[0][title].text);
const axis = (text, more = {}) => ({title: {display: true, text}, ...more});
const plainNumber = value => String(Number(value.toPrecision(3)));

// Labels only 1, 2 and 5 times a power of ten.
function logAxis(text, unit = '') {
  const isRound = value => /^[125]e/.test(Number(value.toPrecision(3)).toExponential());
  const callback = value => isRound(value) ? plainNumber(value) + unit : null;
  const pad = scale => Object.assign(scale, {min: scale.min / 1.2, max: scale.max * 1.2});
  // Chart.js makes ticks beyond the data too, and would draw them outside the plot.
  const trim = scale => {
    scale.ticks = scale.ticks.filter(({value}) => scale.min <= value && value <= scale.max);
  };
  return axis(text, {type: 'logarithmic', bounds: 'data', ticks: {callback, maxRotation: 0},
                     afterDataLimits: pad, afterBuildTicks: trim});
}

function datasets(rows, labelOf, pointOf, style = {}) {
  const groups = new Map();
  for (const row of rows) {
    const label = labelOf(row);
    if (!groups.has(label)) groups.set(label, []);
    groups.get(label).push(pointOf(row));
  }
  return [...groups].map(([label, data]) => ({label, data, ...style}));
}

// `known` holds the labels that the chart has met, so that each keeps its colour and its place in
// the legend however the rows are sorted or filtered.
function paint(sets, known) {
  for (const set of sets.filter(set => !set.borderColor)) {
    if (!known.has(set.label)) known.set(set.label, known.size);
    const place = known.get(set.label), colour = PALETTE[place % PALETTE.length];
    Object.assign(set, {borderColor: colour, backgroundColor: colour + 'cc',
                        pointStyle: SHAPES[Math.floor(place / PALETTE.length) % SHAPES.length]});
  }
  sets.sort((a, b) => (known.get(a.label) ?? known.size) - (known.get(b.label) ?? known.size));
}

function guide(label, data) {
  return {label, data, showLine: true, pointRadius: 0, borderWidth: 1.5,
          borderColor: themeColour('--faint'), backgroundColor: themeColour('--faint')};
}

function thinned(rows) {
  const step = Math.ceil(rows.length / MOST_POINTS);
  return rows.filter((row, at) => at % step === 0);
}

function extent(rows, title) {
  const numbers = rows.map(row => row[title].number);
  return [Math.min(...numbers) / 1.5, Math.max(...numbers) * 1.5];
}

// Writes each bar's figure to its right.
const FIGURES = {
  afterDatasetsDraw(chart) {
    Object.assign(chart.ctx, {fillStyle: themeColour('--ink'), textAlign: 'left', textBaseline: 'middle'});
    for (const {data, index} of chart.getSortedVisibleDatasetMetas()) {
      const points = chart.data.datasets[index].data;
      data.forEach((bar, at) => chart.ctx.fillText(points[at].figure, Math.max(bar.x, bar.base) + 6, bar.y));
    }
  },
};

// Bars grow from `base`, so that a ratio under 1 points the other way. A row without the figure
// is left out, unless `blank` says what to write for it.
function bars(rows, nameOf, groupOf, title, {caption = title, base = 0, scale = 1, blank} = {}) {
  if (!blank) rows = having(rows, title);
  const named = varies(rows, 'Target') ? row => `${nameOf(row)}, ${row.Target.text}` : nameOf;
  const point = row => ({y: String(rows.indexOf(row)), x: (row[title].number ?? base) * scale,
                         figure: row[title].text || blank, tip: `${named(row)}: ${row[title].text} ${row.Note?.text ?? ''}`});
  function label(at) {
    // Chart.js gives an axis half of the width, and cuts off the start of a longer label.
    const room = (this.chart.width - FIGURE_WIDTH) / 2 - 24, text = named(rows[at]), {ctx} = this.chart;
    ctx.save();
    ctx.font = `${Chart.defaults.font.size}px ${Chart.defaults.font.family}`;
    let shown = text;
    for (let kept = Math.min(text.length >> 1, 100); kept > 0 && ctx.measureText(shown).width > room; --kept) {
      shown = `${text.slice(0, kept)}…${text.slice(-kept)}`;
    }
    ctx.restore();
    return shown;
  }
  return {
    type: 'bar', height: 90 + 20 * rows.length,
    data: {labels: rows.map((row, at) => String(at)),
           datasets: datasets(rows, groupOf, point, {base, maxBarThickness: 16, grouped: false})},
    options: {indexAxis: 'y', layout: {padding: {right: FIGURE_WIDTH}}, scales: {
      x: axis(caption, {beginAtZero: base === 0, suggestedMin: 0.9 * base, suggestedMax: 1.1 * base}),
      y: {grid: {display: false}, ticks: {autoSkip: false, callback: label}}}},
  };
}

const CHARTS = {
  networks(rows) {
    const name = row => row.Network.text;
    if (having(rows, 'Ratio').length === 0) return bars(rows, name, () => 'GFLOP/s', 'GFLOP/s');
    return bars(rows, name, row => `against ${row.Peer.text || 'no peer'}`, 'Ratio',
                {caption: "The peer's time over ours", base: 1, blank: 'no peer'});
  },

  layers(rows) {
    rows = thinned(having(having(rows, 'Ratio'), 'Share'));
    const point = row => ({x: 100 * row.Share.number, y: row.Ratio.number, tip: `${layerName(row)}: ${row.Ratio.text}`});
    const sets = datasets(rows, row => `${row.Kind.text} against ${row.Peer.text}`, point);
    if (sets.length > 0) sets.push(guide('a tie', extent(rows, 'Share').map(x => ({x: 100 * x, y: 1}))));
    return {type: 'scatter', data: {datasets: sets},
            options: {scales: {x: logAxis("Share of the network's time", '%'), y: logAxis("The peer's time over ours", 'x')}}};
  },

  roofline(rows, peaks) {
    rows = thinned(rows);
    const point = row => ({x: row['FLOP/byte'].number, y: row['GFLOP/s'].number,
                           tip: `${layerName(row)}: ${row['GFLOP/s'].text} GFLOP/s`});
    const several = varies(rows, 'Target');
    const sets = datasets(rows, row => row.Kind.text + (several ? `, ${row.Target.text}` : ''), point);
    const [least, most] = extent(rows, 'FLOP/byte');
    for (const {label, gflops, gbytes} of peaks.filter(peak => rows.some(row => row.Target.text.includes(peak.label)))) {
      const ridge = gflops / gbytes, corners = [Math.min(least, ridge / 2), ridge, Math.max(most, ridge * 2)];
      const figures = innerWidth > NARROW ? `: ${plainNumber(gflops)} GFLOP/s, ${plainNumber(gbytes)} GB/s` : '';
      sets.push(guide(`roof at ${label}${figures}`, corners.map(x => ({x, y: Math.min(gflops, x * gbytes)}))));
    }
    return {type: 'scatter', data: {datasets: sets},
            options: {scales: {x: logAxis('FLOP for each byte'), y: logAxis('GFLOP/s')}}};
  },

  wins: rows => bars(rows, layerName, () => 'To win', 'To win', {caption: 'Milliseconds', scale: 1e3}),

  tuning: rows => bars(rows, layerName, () => 'Gain', 'Gain', {caption: 'Default time over tuned', base: 1}),

  trend(rows) {
    rows = rows.slice().sort((a, b) => a.Run.number - b.Run.number);
    const name = row => `${row.Network?.text ?? ''} ${row.Target.text}`;
    const point = row => ({x: row.Run.number, y: 100 * (row['Since the first'].number - 1),
                           tip: `${name(row)}: ${row.Time.text} at ${row.Commit?.text ?? ''}`});
    return {type: 'scatter', data: {datasets: datasets(rows, name, point, {showLine: true, borderWidth: 2})},
            options: {scales: {x: axis('Run', {ticks: {precision: 0}}), y: axis('Time since the first run, %')}}};
  },

  runs(rows) {
    const points = rows.length < 2 ? [] : rows.flatMap(row => ['Failed', 'Declined'].map(
        title => ({title, x: row.Run.number, y: row[title].number, tip: `${title}: ${row[title].text}`})));
    if (points.every(point => point.y === 0)) points.length = 0;
    points.sort((a, b) => a.x - b.x);
    return {type: 'scatter', height: 200,
            data: {datasets: datasets(points, point => point.title, point => point, {showLine: true, borderWidth: 2})},
            options: {scales: {x: axis('Run', {ticks: {precision: 0}}),
                               y: axis('Cases', {beginAtZero: true, ticks: {precision: 0}})}}};
  },
};

function drawChart(box, section, rows, peaks) {
  if (!window.Chart) return;
  box.chart?.destroy();
  box.chart = null;
  const {type, data, options, height = 340} = CHARTS[section.id](rows, peaks);
  paint(data.datasets, box.colours ??= new Map());
  box.hidden = data.datasets.length === 0;
  if (box.hidden) return;

  const canvas = Object.assign(document.createElement('canvas'), {role: 'img', ariaLabel: section.title});
  box.replaceChildren(canvas);
  box.style.height = `${height}px`;
  Chart.defaults.color = themeColour('--faint');
  Chart.defaults.borderColor = themeColour('--line');
  Chart.defaults.font.family = getComputedStyle(box).fontFamily;
  box.chart = new Chart(canvas, {type, data, plugins: type === 'bar' ? [FIGURES] : [], options: {
    ...options, animation: false, maintainAspectRatio: false,
    plugins: {
      legend: {display: data.datasets.length <= MOST_LEGEND_ENTRIES, align: 'end', labels: {boxWidth: 12}},
      tooltip: {callbacks: {title: () => '', label: item => item.raw.tip ?? item.dataset.label}},
    },
  }});
}
