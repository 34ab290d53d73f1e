import type { ReactNode } from 'react';
import { textOf } from '../../protocol/cards.js';
import { estimateCell } from '../../protocol/commands/index.js';
import { formatUsd } from '../../protocol/format.js';
import type { Cost } from '../../protocol/records/cost.js';
import type { Event } from '../../protocol/records.js';
import { Meter } from '../parts/marks.js';
import { Figure } from '../parts/text.js';
import { fleetLimit, type Span } from './series.js';

export const COST_FRESHNESS = {
  concerns: ({ type }: Event): boolean => /^(budget\.|cost\.|approval\.decided|session\.idle)/.test(type),
  restMs: 3000,
  keepLast: true,
};

/** What a period has cost, against the fleet's limit for it. */
export function Spend({ cost, span }: { cost: Cost; span: Span }): ReactNode {
  const { estimatedUsd, rows } = cost;
  const limit = fleetLimit(cost, span);
  const unpricedTokens = rows.reduce((sum, row) => sum + row.unpricedTokens, 0);
  return (
    <>
      <Figure value={textOf(estimateCell({ estimatedUsd, unpricedTokens }))}>
        {limit === null ? 'no limit is set' : `of ${formatUsd(limit)}`}
      </Figure>
      {limit !== null && <Meter share={limit > 0 ? (estimatedUsd ?? 0) / limit : 1} />}
    </>
  );
}
