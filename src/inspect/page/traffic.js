// What a server sends to each client, and gets from it.
import {Poller, app, call} from './app.js';
import {h} from './dom.js';
import {bytes, count, counted, empty, numberCell, problem, table} from './parts.js';

const keptSamples = 60;
/** @type {any} */
let latest = null;
/** @type {Map<string, {row: any, rates: {sent: number, received: number, packets: number}[]}>} */
let clients = new Map();

const poller = new Poller(
  500,
  () => app.view === 'traffic',
  async signal => {
    const reply = await call('traffic', {}, signal);
    clients = new Map(
      reply.rows.map(row => {
        const before = clients.get(row.client);
        if (!before) return [row.client, {row, rates: []}];
        const rate = name => Math.max(row[name] - before.row[name], 0) / (reply.seconds - latest.seconds) || 0;
        const now = {sent: rate('bytes_sent'), received: rate('bytes_received'), packets: rate('packets_sent')};
        return [row.client, {row, rates: [...before.rates, now].slice(-keptSamples)}];
      }),
    );
    latest = reply;
  },
);

function drawChart(rates, top) {
  const line = name =>
    h('polyline', {
      class: name,
      points: rates.map((rate, i) => `${keptSamples - rates.length + i},${23 - (22 * rate[name]) / top}`).join(' '),
    });
  return h(
    'svg.chart',
    {viewBox: `0 0 ${keptSamples - 1} 24`, preserveAspectRatio: 'none'},
    line('received'),
    line('sent'),
  );
}

function drawClient({row, rates}, top) {
  const now = rates.at(-1);
  const trouble = (number, more = '') => numberCell(count(number) + more, number ? 'warn' : 'dim');
  return h(
    'tr',
    {key: row.client},
    h('td', null, `client ${row.client}`),
    h('td.chart-cell', null, drawChart(rates, top)),
    numberCell(now && `${bytes(now.sent)}/s`, 'sent'),
    numberCell(now && `${bytes(now.received)}/s`, 'received'),
    numberCell(now && count(now.packets)),
    numberCell(bytes(row.bytes_sent)),
    numberCell(bytes(row.bytes_received)),
    trouble(
      row.packets_lost,
      row.packets_lost ? ` (${((100 * row.packets_lost) / (row.packets_sent || 1)).toFixed(1)}%)` : '',
    ),
    trouble(row.packets_refused),
    trouble(row.messages_dropped),
  );
}

export function drawTraffic() {
  if (!app.status.traffic) {
    return empty(
      h('p', null, 'To see the clients of a server here, add this line to the program:'),
      h('p.code', null, 'inspector->show_traffic(server);'),
    );
  }
  if (!latest) return problem(poller.problem);
  const all = [...clients.values()];
  const top = all.flatMap(({rates}) => rates).reduce((most, rate) => Math.max(most, rate.sent, rate.received), 1);
  const sum = name => `${bytes(all.reduce((total, {rates}) => total + (rates.at(-1)?.[name] ?? 0), 0))}/s`;
  return [
    h(
      'div.toolbar',
      null,
      counted(latest.count, 'client'),
      all.length < latest.count && ` (${count(all.length)} shown)`,
      h('span.sent', null, `${sum('sent')} out`),
      h('span.received', null, `${sum('received')} in`),
    ),
    h(
      'div.scroll',
      null,
      all.length === 0
        ? empty('No client is connected.')
        : table(
            [
              'Client',
              'Last 30 s',
              '#Out',
              '#In',
              '#Packets out/s',
              '#Sent',
              '#Received',
              '#Lost',
              '#Refused',
              '#Dropped messages',
            ],
            all.map(client => drawClient(client, top)),
          ),
    ),
  ];
}
