import { costCommand, costDaysCommand } from '../../../protocol/commands/index.js';
import { HalError } from '../../../protocol/errors.js';
import { toMicro, toUsd } from '../../../protocol/money.js';
import type { Cost } from '../../../protocol/records/cost.js';
import { type Actor, type Capability, handle } from '../../core/index.js';
import type { BillingState, Bills } from '../billing/billing.js';
import type { Bill } from '../billing/table.js';
import { forecast, HISTORY_MS } from '../forecast/forecast.js';
import type { CostServices } from '../group.js';
import { dayOf, lengthOf, monthOf, type Period, startOf, timezoneName, today } from '../ledger/calendar.js';
import type { Sums } from '../ledger/sums.js';
import { WHOLE_FLEET } from '../ledger/totals.js';
import { daysOf } from './days.js';
import { addUp, billerOf, estimateOf, rowsOf } from './rows.js';

const MOST_DAYS = 366;

function periodOf(name: string, from: string | undefined, to: string = today()): Period {
  if (from !== undefined && from > to)
    throw new HalError('bad_request', `from is after today, which is ${to} in ${timezoneName()}.`);
  const firstDays: Record<string, string> = { week: dayOf(startOf(to, -6)), month: monthOf(to).from };
  return { from: from ?? firstDays[name] ?? to, to };
}

/** The `cost` commands: the ledger beside the bills. The two are never added. */
export function createCostReport({ totals, bills, limits }: CostServices & { bills: Bills }): Capability {
  /** A provider's bill knows no team. */
  function billsFor({ team }: Actor, { from, to }: Period): Bill[] {
    return team ? [] : bills.between(from, to);
  }

  function providerLine(
    { coversFrom, coversTo, ...state }: BillingState,
    { from, to }: Period,
  ): Cost['providers'][number] {
    const known = coversFrom !== null &&
      coversTo !== null && { from: coversFrom > from ? coversFrom : from, to: coversTo < to ? coversTo : to };
    if (!known || known.from > known.to)
      return { ...state, billedFrom: null, billedTo: null, billedUsd: null, unexplainedUsd: null };

    const billed = bills
      .between(known.from, known.to)
      .reduce((sum, { provider, microUsd }) => sum + (provider === state.provider ? microUsd : 0), 0);
    const estimated = addUp(
      totals
        .of()
        .sums('model', 'key', known)
        .filter(({ key }) => billerOf(key) === state.provider),
    ).microUsd;
    return {
      ...state,
      billedFrom: known.from,
      billedTo: known.to,
      billedUsd: toUsd(billed),
      unexplainedUsd: toUsd(Math.max(0, billed - estimated)),
    };
  }

  function forecastFor(
    name: string,
    { to }: Period,
    spent: number,
    sums: Sums,
  ): Pick<Cost, 'forecastUsd' | 'forecastRangeUsd'> {
    const now = Date.now();
    const end = startOf(name === 'month' ? monthOf(to).to : to, 1).getTime();
    const coming =
      name === 'today' || name === 'month'
        ? forecast(sums.quartersSince(WHOLE_FLEET, now - HISTORY_MS), now, end)
        : null;
    const total = (more: number): number => toUsd(spent + Math.round(more));
    return {
      forecastUsd: coming && total(coming.expected),
      forecastRangeUsd: coming && { low: total(coming.low), high: total(coming.high) },
    };
  }

  const cost = handle(costCommand, ({ period: named, by, from, to }, actor) => {
    const name = named ?? (from === undefined ? 'today' : 'custom');
    const period = periodOf(name, from, to);
    const sums = totals.of(actor.team?.name);
    const models = sums.sums('model', 'key', period);
    const whole = addUp(models);
    const estimatedUsd = estimateOf(whole);
    const providers = actor.team ? [] : bills.states().map((state) => providerLine(state, period));
    const billed = providers.flatMap(({ billedUsd }) => billedUsd ?? []);

    return {
      period: name,
      ...period,
      timezone: timezoneName(),
      by,
      estimatedUsd,
      approximateUsd: toUsd(whole.approximateMicroUsd),
      dailyAverageUsd: estimatedUsd === null ? null : toUsd(Math.round(whole.microUsd / lengthOf(period))),
      billedUsd: billed.length === 0 ? null : toUsd(billed.reduce((sum, usd) => sum + toMicro(usd), 0)),
      ...forecastFor(name, period, whole.microUsd, sums),
      rows: rowsOf(by, sums, billsFor(actor, period), period),
      unpricedModels: models.filter(({ unpricedTokens }) => unpricedTokens > 0).map(({ key }) => key),
      providers,
      budgets: limits.seenBy(actor).map((budget) => {
        const { name: budgetName, scope, span, action } = budget;
        const { limitUsd, spentUsd, approximateUsd } = limits.figuresOf(limits.statusOf(budget));
        return {
          name: budgetName,
          project: scope.dimension === 'project' ? scope.key : null,
          team: scope.dimension === 'team' ? scope.key : null,
          span: span === 'month' ? span : ('day' as const),
          action,
          limitUsd,
          spentUsd,
          approximateUsd,
        };
      }),
    };
  });

  const days = handle(costDaysCommand, ({ from, to = today(), ...choice }, actor) => {
    const period = { from, to };
    if (from > to || lengthOf(period) > MOST_DAYS)
      throw new HalError('bad_request', `The period must have 1 to ${MOST_DAYS} days, and ends on ${to}.`);
    return daysOf(choice, totals.of(actor.team?.name), billsFor(actor, period), period);
  });
  return { commands: [cost, days] };
}
