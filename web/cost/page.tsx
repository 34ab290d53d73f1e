import type { ReactNode } from 'react';
import { textOf } from '../../protocol/cards.js';
import { costCommand, costDaysCommand, costWarnings } from '../../protocol/commands/index.js';
import { formatUsd } from '../../protocol/format.js';
import type { Cost } from '../../protocol/records/cost.js';
import { useAnswer } from '../api/queries.js';
import { Choices, useAddress } from '../parts/address.js';
import { Answer, Empty, Facts, Page, Panel } from '../parts/layout.js';
import { Figure, Paragraph, Sentence } from '../parts/text.js';
import { DaysChart, MonthChart } from './charts.js';
import { daysAfter } from './series.js';
import { COST_FRESHNESS, Spend } from './spend.js';
import { Limits, Shares } from './tables.js';

const LENGTHS = ['7', '30', '90'];

export function CostPage(): ReactNode {
  const today = useAnswer(costCommand, { period: 'today' }, COST_FRESHNESS).data;
  const month = useAnswer(costCommand, { period: 'month' }, COST_FRESHNESS);
  return (
    <Page
      title="Cost"
      beside={today && <span className="muted">Days begin at midnight in {today.timezone}.</span>}
    >
      <Answer of={month}>
        {(cost) => (
          <>
            {costWarnings(cost, new Date())
              .map(textOf)
              .map((warning) => (
                <Paragraph key={warning} className="note attention" text={warning} />
              ))}
            <Facts
              className="figures"
              facts={{
                'Estimated today': today && <Spend cost={today} span="day" />,
                'Forecast for today': today && <Forecast cost={today} />,
                'Estimated this month': <Spend cost={cost} span="month" />,
                'Forecast for the month': <Forecast cost={cost} />,
                'Billed this month': <Billed cost={cost} />,
              }}
            />
            <Days month={cost} />
            <div className="split">
              <Month month={cost} />
              <Limits budgets={cost.budgets} />
            </div>
          </>
        )}
      </Answer>
    </Page>
  );
}

function Forecast({ cost: { forecastUsd, forecastRangeUsd: range } }: { cost: Cost }): ReactNode {
  return (
    <Figure value={formatUsd(forecastUsd)}>
      {range ? `likely ${formatUsd(range.low)} to ${formatUsd(range.high)}` : 'too little to go by'}
    </Figure>
  );
}

function Billed({ cost: { billedUsd, providers } }: { cost: Cost }): ReactNode {
  const names = providers.map(({ provider }) => provider).join(', ');
  return (
    <Figure value={formatUsd(billedUsd)}>
      {names ? `by ${names}` : <Sentence text="set `cost.providers`" />}
    </Figure>
  );
}

function Days({ month }: { month: Cost }): ReactNode {
  const { query, linkTo } = useAddress();
  const by = query.by === 'model' ? 'model' : 'project';
  const length = LENGTHS.find((days) => days === query.days) ?? '30';
  const period = { from: daysAfter(month.to, 1 - Number(length)), to: month.to, by } as const;
  const days = useAnswer(costDaysCommand, period, COST_FRESHNESS);
  const shares = useAnswer(costCommand, period, COST_FRESHNESS);

  const choices = (
    <>
      <Choices
        label="Split"
        options={['project', 'model'].map((name) => ({
          label: `By ${name}`,
          href: linkTo({ by: name }),
          isChosen: name === by,
        }))}
      />
      <Choices
        label="Period"
        options={LENGTHS.map((count) => ({
          label: `${count} days`,
          href: linkTo({ days: count }),
          isChosen: count === length,
        }))}
      />
    </>
  );
  return (
    <Panel title="Spend by day" actions={choices}>
      <Answer of={shares}>
        {(cost) =>
          cost.rows.length === 0 && cost.billedUsd === null ? (
            <Empty>Nothing was spent in these days. Start a run, and its model calls appear here.</Empty>
          ) : (
            <>
              <Answer of={days}>{(data) => <DaysChart days={data} cost={month} />}</Answer>
              <Shares cost={cost} />
            </>
          )
        }
      </Answer>
    </Panel>
  );
}

function Month({ month }: { month: Cost }): ReactNode {
  const days = useAnswer(costDaysCommand, { from: month.from, to: month.to, top: 0 }, COST_FRESHNESS);
  return (
    <Panel title="This month">
      {month.rows.length === 0 && month.billedUsd === null ? (
        <Empty>Nothing is spent this month. The forecast begins with the first run.</Empty>
      ) : (
        <Answer of={days}>{(data) => <MonthChart days={data} month={month} />}</Answer>
      )}
    </Panel>
  );
}
