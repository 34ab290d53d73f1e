import { collectDefaultMetrics, Counter, Gauge, Registry } from 'prom-client';
import { metricsDownload } from '../../../protocol/http/downloads.js';
import { toUsd } from '../../../protocol/money.js';
import { Approval, isFinal, Node, RunState } from '../../../protocol/records/index.js';
import { auditEntryCommitted, type Capability, HAL, on, onEvent } from '../../core/index.js';
import { type CostServices, today, WHOLE_FLEET } from '../../cost/index.js';
import type { RunServices } from '../../runs/index.js';
import { NOTABLE_EVENTS } from './logs.js';

export type MetricDeps = RunServices &
  CostServices & {
    failingParts: () => string[];
  };

type Reading = [labels: Record<string, string>, value: number];

/** No label is a run or a node, so the number of series does not grow with the fleet's work. */
export function createMetrics(deps: MetricDeps): Capability {
  const registry = new Registry();
  collectDefaultMetrics({ register: registry });
  addGauges(registry, deps);
  return {
    ...addCounters(registry, deps),
    downloads: [{ download: metricsDownload, read: () => registry.metrics() }],
  };
}

function addCounters(registry: Registry, { store }: MetricDeps): Capability {
  const counter = (name: string, help: string, labelNames: string[]): Counter =>
    new Counter({ name, help, labelNames, registers: [registry] });

  const logged = counter('hal_events_total', 'Events about the course of runs and nodes', ['type']);
  for (const { type } of NOTABLE_EVENTS) logged.inc({ type }, 0);

  const commands = counter('hal_commands_total', 'Entries of the audit trail', [
    'command',
    'surface',
    'outcome',
  ]);
  return {
    projections: NOTABLE_EVENTS.map((event) =>
      onEvent(event, ({ type }) => store.afterCommit(() => logged.inc({ type }))),
    ),
    hookHandlers: [
      on(auditEntryCommitted, ({ command, surface, outcome }) => commands.inc({ command, surface, outcome })),
    ],
  };
}

function addGauges(registry: Registry, deps: MetricDeps): void {
  const { outbox, alerts, nodes, runs, sessions, inbox, totals, limits, failingParts } = deps;

  function gauge(name: string, help: string, labelNames: string[], read: () => Reading[] | number): void {
    const metric: Gauge = new Gauge({
      name,
      help,
      labelNames,
      registers: [registry],
      collect() {
        const readings = read();
        metric.reset();
        if (typeof readings === 'number') metric.set(readings);
        else for (const [labels, value] of readings) metric.set(labels, value);
      },
    });
  }
  const budgets = (figure: 'limit' | 'spent'): Reading[] =>
    limits.shared().map((budget) => [{ budget: labelOf(budget) }, toUsd(limits.statusOf(budget)[figure])]);
  const liveStates = RunState.options.filter((state) => !isFinal(state));

  gauge('hal_ready', 'Whether /readyz answers 200', [], () => Number(failingParts().length === 0));
  gauge('hal_nodes', 'Nodes', ['status'], () => countBy('status', Node.shape.status.options, nodes.list()));
  gauge('hal_runs', 'Live runs', ['state'], () => countBy('state', liveStates, runs.table.liveOutlines(HAL)));
  gauge('hal_sessions_open', 'Sessions that have not ended', [], () => sessions.countOpen(HAL));
  gauge('hal_approvals_pending', 'Approvals that wait for a person', ['kind'], () =>
    Approval.shape.kind.options.map((kind) => [{ kind }, inbox.table.pendingOfKind(kind).length]),
  );
  gauge('hal_alerts', 'Alerts that stand', [], () => alerts.list().length);
  gauge('hal_outbox_due', 'Signals, requests and messages that are due and not delivered', [], () =>
    outbox.countDue(),
  );
  gauge('hal_spend_today_usd', "The estimate of the fleet's spend today", [], () =>
    toUsd(totals.of().spent('fleet', WHOLE_FLEET, { from: today(), to: today() })),
  );
  gauge('hal_spend_today_approximate_usd', 'The part of it that no harness has told', [], () =>
    toUsd(totals.of().sums('fleet', 'day', { from: today(), to: today() })[0]?.approximateMicroUsd ?? 0),
  );
  gauge('hal_budget_limit_usd', 'The limit of each daily and monthly budget', ['budget'], () =>
    budgets('limit'),
  );
  gauge('hal_budget_spent_usd', 'What is spent of it', ['budget'], () => budgets('spent'));
}

/** The key of `kill_on_cost` changes when it is switched on, and a series must not. */
function labelOf({ key, action }: { key: string; action: string }): string {
  return action === 'ask' ? key : 'kill_on_cost/day';
}

function countBy<Label extends string>(
  label: Label,
  values: string[],
  rows: Record<Label, string>[],
): Reading[] {
  return values.map((value) => [{ [label]: value }, rows.filter((row) => row[label] === value).length]);
}
