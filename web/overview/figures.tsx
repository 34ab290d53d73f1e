import type { ReactNode } from 'react';
import { costCommand } from '../../protocol/commands/index.js';
import { useAnswer } from '../api/queries.js';
import { COST_FRESHNESS, Spend } from '../cost/spend.js';
import { Facts } from '../parts/layout.js';
import { Figure, whole } from '../parts/text.js';
import { useOverview } from './use-attention.js';

export function Figures(): ReactNode {
  const counts = useOverview().data?.counts;
  const cost = useAnswer(costCommand, { period: 'today' }, COST_FRESHNESS).data;
  if (!counts) return null;
  const { nodes, offlineNodes, liveRuns, queuedRuns, openSessions } = counts;

  return (
    <Facts
      className="figures"
      facts={{
        'Nodes connected': <Figure value={whole(nodes - offlineNodes)}>{whole(offlineNodes)} offline</Figure>,
        'Live runs': <Figure value={whole(liveRuns)}>{whole(queuedRuns)} queued</Figure>,
        'Open sessions': <Figure value={whole(openSessions)} />,
        'Spent today': cost && <Spend cost={cost} span="day" />,
      }}
    />
  );
}
