// Runs after the page's own scripts, and replaces the page with its outcome.
'use strict';

const all = selector => [...document.querySelectorAll(selector)];
const texts = selector => all(selector).map(node => node.textContent);
const press = (id, label) => all(`#${id} button`).find(button => button.textContent === label).click();
const layerNames = () => texts('#layers tbody td:nth-child(2)');

function type(id, text) {
  const input = document.querySelector(`#${id} input[type=search]`);
  input.value = text;
  input.dispatchEvent(new Event('input'));
}

function expect(what, got, wanted) {
  if (JSON.stringify(got) !== JSON.stringify(wanted)) errors.push(`${what}: ${JSON.stringify(got)}`);
}

function isPainted(canvas) {
  return canvas.getContext('2d').getImageData(0, 0, canvas.width, canvas.height).data.some(byte => byte > 0);
}

const chartOf = id => document.querySelector(`#${id} .chart`).chart;
const colours = id => chartOf(id).data.datasets.map(set => `${set.label} ${set.borderColor}`);
const rowsWith = (id, text) => (type(id, text), all(`#${id} tbody tr:not(.command)`).length);

const loaded = performance.now();
try {
  expect('verdict', texts('#verdict'), ['FAILED']);
  expect('sections', all('section').map(section => section.id),
         ['matrix', 'failures', 'changes', 'networks', 'layers', 'roofline', 'wins', 'tuning', 'trend', 'declined', 'results', 'runs']);
  expect('charts', all('canvas').filter(isPainted).map(canvas => canvas.closest('section').id),
         ['networks', 'layers', 'roofline', 'wins', 'tuning', 'trend', 'runs']);
  expect('links', all('a').filter(link => !document.getElementById(link.hash.slice(1))).length, 0);
  expect('other files', all('[src], link').length + performance.getEntriesByType('resource').length, 0);
  expect('a small document', all('*').length < 5000, true);

  expect('markup from a name', all('b, img').length, 0);
  expect('a name', texts('#failures td')[1], 'net/=1+1<b>&|');
  expect('a message', texts('#failures td')[3], '\x3c/script>\x3c!--<img src=x>');
  expect('a command', texts('#failures code')[0], "assay check -p '<b>'");

  expect('a command with its environment', texts('#runs code')[0], "env 'OMP_NUM_THREADS=2' assay bench net");

  for (const id of ['networks', 'layers']) {
    const cell = document.querySelector(`#${id} td.key`), frame = cell.closest('.scroller').getBoundingClientRect();
    const {left, right} = cell.getBoundingClientRect();
    expect(`the ratio in sight in ${id}`,
           [/^[\d.]+x$/.test(cell.textContent), left >= frame.left, right <= Math.min(frame.right, WIDTH) + 1], [true, true, true]);
  }
  for (const id of ['networks', 'wins', 'tuning']) {
    const {ctx, scales: {y}} = chartOf(id);
    ctx.font = `${Chart.defaults.font.size}px ${Chart.defaults.font.family}`;
    const room = y.right - y.options.grid.tickLength - y.options.ticks.padding;
    expect(`labels cut off in ${id}`, y.ticks.map(tick => tick.label).filter(label => ctx.measureText(label).width > room), []);
  }

  expect('a bar for each network', chartOf('networks').data.labels.length, all('#networks tbody tr').length);
  expect('many networks', chartOf('networks').data.labels.length > 40, true);
  for (const scale of ['layers', 'roofline'].flatMap(id => Object.values(chartOf(id).scales))) {
    expect('ticks outside the plot', scale.ticks.filter(({value}) => value < scale.min || value > scale.max), []);
  }
  const drawn = chartOf('layers');
  darkTheme.dispatchEvent(new Event('change'));
  expect('drawn again for a new theme', chartOf('layers') !== drawn, true);

  const before = colours('layers');
  document.querySelector('#layers input[type=checkbox]').click();
  expect('the losing layers', [...new Set(layerNames())], ['recipe']);
  expect('colours after filtering', colours('layers').filter(colour => !before.includes(colour)), []);
  document.querySelector('#layers input[type=checkbox]').click();
  expect('filters by operator, type and column',
         [rowsWith('results', 'ip'), rowsWith('matrix', 'u8'), rowsWith('wins', 'u8'), rowsWith('layers', 'f16'),
          rowsWith('layers', 'network:net7'), rowsWith('layers', 'layer:net7')], [1, 2, 10, 0, 1, 0]);
  expect('the words of the findings', [rowsWith('layers', 'net/layer77.'), rowsWith('results', 'declined')], [1, 1]);
  type('results', 'unsupported');
  expect('why a case was declined', texts('#results td').includes('too wide'), true);
  type('layers', '');

  press('layers', 'Time');
  expect('colours after sorting up', colours('layers'), before);
  press('layers', 'Time');
  expect('colours after sorting down', colours('layers'), before);
  expect('sorted by time, not by its text', layerNames()[0], `layer${LAYERS}.`);
  press('layers', 'Next');
  expect('the next page', layerNames()[0], `layer${LAYERS - 10}.`);
  type('layers', 'LAYER77. other');
  expect('filtered', layerNames(), ['layer77.']);
  expect('a filtered chart', chartOf('layers').data.datasets[0].data.length, 1);
  for (const {id} of all('section')) type(id, 'nowhere');
  expect('nothing left', all('tbody tr, .chart:not([hidden])').length, 0);
  type('results', 'fail');
  press('results', 'Name');
  expect('failures among the results', [...new Set(texts('#results tbody td:nth-child(3)'))], ['=1+1<b>&|']);
} catch (error) {
  errors.push(error.stack);
}
const times = `loaded in ${Math.round(loaded)} ms, worked in ${Math.round(performance.now() - loaded)} ms`;
document.body.textContent = ['OUTCOME', errors.length > 0 ? `failed at ${WIDTH} px: ${errors.join('; ')}` : `passed at ${WIDTH} px; ${times}`]
    .join(' ').replace(/\s+/g, ' ');
