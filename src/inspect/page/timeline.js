// The last frames, and for one of them when each system ran and on which thread.
import {Poller, app, call, redraw} from './app.js';
import {h} from './dom.js';
import {empty, hue, meter, numberCell, problem, table, time} from './parts.js';

const keptFrames = 240;
/** @type {any[]} */
let frames = [];
let cursor = 0;
/** The frames as they were when one was chosen, and that one. Null while the latest is shown. */
let held = null;
/** The part of the frame that is shown, as shares of it. */
let zoom = {start: 0, size: 1};

const poller = new Poller(
  250,
  () => app.view === 'timeline',
  async signal => {
    const reply = await call('timeline', {from: cursor}, signal);
    frames = [...frames, ...reply.frames].slice(-keptFrames);
    cursor = reply.next;
  },
);

function hold(frame) {
  held = frame && {frames: held?.frames ?? frames, frame};
  zoom = {start: 0, size: 1};
  redraw();
}

function drawHistory(shown, chosen) {
  const {budget} = app.status.schedule;
  const worst = Math.max(...shown.map(frame => frame.time));
  const top = 1.1 * (budget < 3 * worst ? Math.max(worst, budget) : worst);
  return h(
    'div.history',
    {key: 'history'},
    shown.map(frame =>
      h('div.bar', {
        class: frame === chosen ? 'chosen' : budget > 0 && frame.time > budget && 'over',
        title: time(frame.time),
        style: `--full: ${(100 * frame.time) / top}%; width: ${100 / keptFrames}%`,
        onpointerdown: () => hold(frame),
      }),
    ),
    budget > 0 &&
      budget < top &&
      h(
        'div.budget',
        {key: 'budget', style: `bottom: ${(100 * budget) / top}%`},
        h('span', null, `budget ${time(budget)}`),
      ),
  );
}

/** @param {WheelEvent} event */
function onWheel(event) {
  event.preventDefault();
  if (!held) hold(frames.at(-1));
  const box = event.currentTarget.querySelector('.track').getBoundingClientRect();
  const at = Math.min(Math.max((event.clientX - box.left) / box.width, 0), 1);
  const size = Math.min(Math.max(zoom.size * Math.exp(event.deltaY / 400), 1e-4), 1);
  const start = zoom.start + at * (zoom.size - size) + (size * event.deltaX) / box.width;
  zoom = {start: Math.min(Math.max(start, 0), 1 - size), size};
  redraw();
}

function drawLanes(frame, shown) {
  const [start, size] = [zoom.start * frame.time, zoom.size * frame.time || 1];
  const share = ms => `${(100 * ms) / size}%`;
  const decade = 10 ** Math.floor(Math.log10(size / 5));
  const gap = decade * [1, 2, 5, 10].find(factor => size / (decade * factor) <= 10);
  const marks = [];
  for (let at = Math.ceil(start / gap) * gap; at < start + size; at += gap) marks.push(at);

  const lane = (label, spans) =>
    h(
      'div.lane',
      null,
      h('span.dim', null, label),
      h(
        'div.track',
        null,
        marks.map(at => h('i', {style: `left: ${share(at - start)}`})),
        spans.map(span =>
          h(
            'div.span',
            {
              class: span.kind,
              title: `${span.name}: ${time(span.time)}, from ${time(span.start)}`,
              style: `${hue(span.name)} left: ${share(span.start - start)}; width: ${share(span.time)}`,
            },
            h('span', null, span.name),
          ),
        ),
      ),
    );
  const systems = frame.spans.filter(span => span.kind === 'system');
  // Lanes stay while any frame of the history uses them, so that the page holds still.
  const threads = [...new Set([0, ...shown.flatMap(one => one.spans.map(span => span.thread))])].sort((a, b) => a - b);
  return h(
    'div.lanes',
    {key: 'lanes', onwheel: onWheel},
    h(
      'div.lane.ruler',
      null,
      h('span'),
      h(
        'div.track',
        null,
        marks.map(at => h('span', {style: `left: ${share(at - start)}`}, at ? time(at) : '0')),
      ),
    ),
    lane(
      'stages',
      frame.spans.filter(span => span.kind === 'stage'),
    ),
    threads.map(thread =>
      lane(
        thread ? `worker ${thread}` : 'main',
        systems.filter(span => span.thread === thread),
      ),
    ),
  );
}

function drawTotals(frame) {
  const totals = new Map();
  for (const span of frame.spans.filter(({kind}) => kind === 'system')) {
    const total = totals.get(span.name) ?? {runs: 0, ms: 0};
    totals.set(span.name, {runs: total.runs + 1, ms: total.ms + span.time});
  }
  return table(
    ['System', '#Runs', '#Time', 'Share of the frame'],
    [...totals]
      .sort(([, a], [, b]) => b.ms - a.ms)
      .map(([name, {runs, ms}]) =>
        h(
          'tr',
          null,
          h('td', null, name),
          numberCell(runs),
          numberCell(time(ms)),
          h('td.wide', null, meter(ms / frame.time, name)),
        ),
      ),
  );
}

export function drawTimeline() {
  const shown = held?.frames ?? frames;
  const frame = held?.frame ?? frames.at(-1);
  if (!frame) {
    return (
      problem(poller.problem) ||
      empty(app.status.schedule.paused ? 'Step or resume to record a frame.' : 'Waiting for a frame…')
    );
  }
  const slowest = shown.reduce((a, b) => (b.time > a.time ? b : a));
  return [
    h(
      'div.toolbar',
      null,
      h(
        'span.grow',
        null,
        `${held ? 'Chosen' : 'Latest'} ${frame.name}: ${time(frame.time)}`,
        h('span.dim', null, ' · click a bar to hold it, and scroll over the lanes to zoom'),
      ),
      h('button', {onclick: () => hold(slowest)}, `Slowest: ${time(slowest.time)}`),
      h('button', {class: held && 'primary', disabled: !held, onclick: () => hold(null)}, 'Follow'),
    ),
    drawHistory(shown, frame),
    h('div.scroll', null, drawLanes(frame, shown), drawTotals(frame)),
  ];
}
