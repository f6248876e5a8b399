// Lays out each section of the report. Only one page of a table is ever in the document, so that a
// long one stays quick, and users' text enters it only as text nodes.

const report = JSON.parse(document.getElementById('data').textContent);
const cells = report.cells.map(([text, number, tone]) => ({text, number, tone: report.tones[tone]}));
const LONG_TEXT = 32, CLIPPED = new Set(['Implementation', 'Schedule']);
const darkTheme = matchMedia('(prefers-color-scheme: dark)');
const isCell = ({kind}) => kind !== 'command' && kind !== 'tags';

function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

// Whether `word` starts a word of the text: `f16` is in "f16:f32", and not in "bf16".
function startsAWord(text, word) {
  for (let at = text.indexOf(word); at >= 0; at = text.indexOf(word, at + 1)) {
    if (at === 0 || !/[a-z][a-z]|\d\d/.test(text[at - 1] + word[0])) return true;
  }
  return false;
}

// Keeps the rows that hold every word. An operator, a type or another of the rows' tags matches
// only as that, and `title:word` only in the column of that title.
function filterRows(section, rows, query) {
  const {columns} = section, tags = columns.findIndex(({kind}) => kind === 'tags');
  const lower = cell => cell.lower ??= cell.text.toLowerCase();
  // A network and a layer are two columns, though the findings write `network/layer`.
  const terms = query.toLowerCase().split(/\s+/).flatMap(word => word.includes(':') ? word : word.split('/')).filter(Boolean);
  for (const term of terms) {
    const isTag = cells.map(cell => lower(cell).includes(term) && lower(cell).split(' ').includes(term));
    if (tags >= 0 && section.rows.some(row => isTag[row[tags]])) {
      rows = rows.filter(row => isTag[row[tags]]);
      continue;
    }
    const [, title, rest] = term.match(/^([^:]+):(.+)$/) ?? [];
    const column = columns.findIndex(one => one.title.toLowerCase().replaceAll(' ', '') === title);
    const holds = cells.map(cell => startsAWord(lower(cell), column < 0 ? term : rest));
    rows = rows.filter(row => column < 0 ? row.some(place => holds[place]) : holds[row[column]]);
  }
  return rows;
}

// Blank cells come last in both directions.
function sortRows(rows, column, direction) {
  const collator = new Intl.Collator('en', {numeric: true});
  const order = (a, b) => a.number !== null && b.number !== null ? a.number - b.number
                                                                 : collator.compare(a.text, b.text);
  return rows.slice().sort((one, other) => {
    const a = cells[one[column]], b = cells[other[column]];
    return a === b ? 0 : !a.text - !b.text || direction * order(a, b);
  });
}

function commandRow(text, span) {
  const code = element('code', {}, text);
  const copy = element('button', {}, 'Copy');
  copy.onclick = () => {
    getSelection().selectAllChildren(code);
    // The clipboard API is absent from a page served over plain HTTP.
    copy.textContent = document.execCommand('copy') ? 'Copied' : 'Selected';
  };
  return element('tr', {className: 'command'}, element('td', {colSpan: span}, element('div', {}, code, copy)));
}

// A command gets a line of its own, under the rest of its row.
function tableRows(columns, row) {
  const line = element('tr'), commands = [];
  columns.forEach(({title, kind}, at) => {
    const {text, tone} = cells[row[at]];
    if (isCell({kind})) {
      const length = text.length <= LONG_TEXT ? '' : CLIPPED.has(title) ? 'clipped' : 'long';
      const cell = element('td', {className: `${kind} ${tone} ${length}`}, text && element('span', {}, text));
      if (length === 'clipped') cell.title = text;
      line.append(cell);
    } else if (text && kind === 'command') {
      commands.push(commandRow(text, columns.filter(isCell).length));
    }
  });
  return [line, ...commands];
}

function showSection(section) {
  const {columns} = section;
  const pageSize = {matrix: 40, networks: 100, results: 25}[section.id] ?? 10;
  const filter = element('input', {type: 'search', placeholder: 'Filter', ariaLabel: `Filter ${section.title}`});
  const head = element('tr'), body = element('tbody'), position = element('span');
  const previous = element('button', {}, 'Previous'), next = element('button', {}, 'Next');
  const pager = element('div', {className: 'pager'}, position, previous, next);
  const chartBox = element('div', {className: 'chart', hidden: true});
  const ratio = columns.findIndex(({title}) => title === 'Ratio');
  const losing = element('input', {type: 'checkbox'});
  const controls = element('div', {className: 'controls'},
                           element('label', {hidden: ratio < 0}, losing, ' Only where a peer is faster'), filter);
  let sorted = section.rows, shown = sorted, first = 0;

  function turnTo(row) {
    first = row;
    const page = shown.slice(first, first + pageSize);
    body.replaceChildren(...page.flatMap(one => tableRows(columns, one)));
    position.textContent = page.length === 0 ? 'No row matches' :
        `${first + 1} to ${first + page.length} of ${shown.length.toLocaleString('en')}`;
    pager.hidden = page.length === section.rows.length;
    previous.disabled = first === 0;
    next.disabled = first + pageSize >= shown.length;
    if (PAGED_CHARTS.has(section.id)) draw();
  }

  function draw() {
    if (!CHARTS[section.id]) return;
    const rows = PAGED_CHARTS.has(section.id) ? shown.slice(first, first + pageSize) : shown;
    const byTitle = row => Object.fromEntries(columns.map(({title}, at) => [title, cells[row[at]]]));
    drawChart(chartBox, section, rows.map(byTitle), report.peaks);
  }

  function refresh() {
    shown = filterRows(section, sorted, filter.value);
    if (losing.checked) shown = shown.filter(row => (cells[row[ratio]].number ?? 1) < 1);
    turnTo(0);
    if (!PAGED_CHARTS.has(section.id)) draw();
  }

  columns.forEach(({title, kind}, at) => {
    if (!isCell({kind})) return;
    const button = element('button', {}, title);
    const heading = head.appendChild(element('th', {className: kind, scope: 'col'}, button));
    button.onclick = () => {
      const direction = heading.ariaSort === 'ascending' ? -1 : 1;
      for (const other of head.children) other.removeAttribute('aria-sort');
      heading.ariaSort = direction > 0 ? 'ascending' : 'descending';
      sorted = sortRows(section.rows, at, direction);
      refresh();
    };
  });
  filter.oninput = losing.onchange = refresh;
  darkTheme.addEventListener('change', draw);  // A canvas keeps the colours that it was drawn in.
  previous.onclick = () => turnTo(first - pageSize);
  next.onclick = () => turnTo(first + pageSize);

  document.querySelector('nav').append(element('a', {href: `#${section.id}`}, section.title));
  document.querySelector('main').append(element(
      'section', {id: section.id},
      element('div', {className: 'heading'}, element('h2', {}, section.title), controls),
      element('p', {className: 'note'}, section.note), chartBox,
      element('div', {className: 'scroller'}, element('table', {}, element('thead', {}, head), body)),
      pager));
  refresh();
}

report.sections.forEach(showSection);
