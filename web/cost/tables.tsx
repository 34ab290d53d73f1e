import { type ReactNode, use } from 'react';
import { textOf } from '../../protocol/cards.js';
import { estimateCell, unexplainedLines } from '../../protocol/commands/index.js';
import { formatCount, formatUsd } from '../../protocol/format.js';
import type { Cost } from '../../protocol/records/cost.js';
import { ActorContext } from '../api/actor.js';
import { Empty, Panel, Scroller } from '../parts/layout.js';
import { Meter } from '../parts/marks.js';
import { Table } from '../parts/table.js';
import { fleetLimit } from './series.js';

const ACTIONS = { ask: 'runs wait for an admin', kill: 'runs are killed', alert: 'an alert is raised' };

export function Shares({ cost }: { cost: Cost }): ReactNode {
  const rows = [
    ...cost.rows.map((row) => ({
      ...row,
      tokens: formatCount(row.tokens),
      estimated: textOf(estimateCell(row)),
    })),
    ...unexplainedLines(cost).map((line) => ({ ...line, tokens: '', estimated: '' })),
    {
      key: 'All together',
      tokens: '',
      estimated: textOf(estimateCell(cost)),
      billedUsd: cost.billedUsd,
    },
  ];
  return (
    <Scroller label={`Spend of each ${cost.by}`} className="shares">
      <Table
        columns={[
          { title: cost.by === 'model' ? 'Model' : 'Project', fit: 'wide', cell: ({ key }) => key },
          { title: 'Tokens', fit: 'figure', cell: ({ tokens }) => tokens },
          { title: 'Estimated', fit: 'figure', cell: ({ estimated }) => estimated },
          { title: 'Billed', fit: 'figure', cell: ({ billedUsd }) => formatUsd(billedUsd) },
        ]}
        rows={rows}
        keyOf={(row) => String(rows.indexOf(row))}
      />
    </Scroller>
  );
}

export function Limits({ budgets }: Pick<Cost, 'budgets'>): ReactNode {
  const { team } = use(ActorContext);
  return (
    <Panel title="Limits">
      {budgets.map(({ name, action, limitUsd, spentUsd, approximateUsd }) => (
        <div key={name} className="item">
          <p className="initial">{name}</p>
          <Meter share={limitUsd > 0 ? spentUsd / limitUsd : 1}>
            {formatUsd(spentUsd, approximateUsd > 0)} of {formatUsd(limitUsd)}
            <span className="muted">Then {ACTIONS[action]}.</span>
          </Meter>
        </div>
      ))}
      {!fleetLimit({ budgets }, 'day')?.stops && (
        <Empty>
          {team === null ? "Nothing caps the fleet's day." : 'This team has no daily budget of its own.'} Set{' '}
          <code>{team === null ? '' : `teams.${team}.`}budget.daily_usd</code> in the supervisor's config.
        </Empty>
      )}
    </Panel>
  );
}
