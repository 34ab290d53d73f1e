import type { ReactNode } from 'react';
import { textOf } from '../../protocol/cards.js';
import { estimateCell } from '../../protocol/commands/index.js';
import { formatUsd } from '../../protocol/format.js';
import type { Cost } from '../../protocol/records/cost.js';
import type { Event } from '../../protocol/records/index.js';
import { Meter } from '../parts/marks.js';
import { Figure } from '../parts/text.js';
import { fleetLimit, type Limit, type Span } from './series.js';

export const COST_FRESHNESS = {
  concerns: ({ type }: Event): boolean => /^(budget\.|cost\.|approval\.decided|session\.idle)/.test(type),
  restMs: 3000,
  keepLast: true,
};

function describeLimit(limit: Limit | undefined): string {
  if (!limit) return 'no limit is set';
  return limit.stops ? `of ${formatUsd(limit.usd)}` : `no limit, an alert at ${formatUsd(limit.usd)}`;
}

/** What a period has cost, against the fleet's limit for it. */
export function Spend({ cost, span }: { cost: Cost; span: Span }): ReactNode {
  const limit = fleetLimit(cost, span);
  return (
    <>
      <Figure value={textOf(estimateCell(cost))}>{describeLimit(limit)}</Figure>
      {limit && <Meter share={limit.usd > 0 ? (cost.estimatedUsd ?? 0) / limit.usd : 1} />}
    </>
  );
}
