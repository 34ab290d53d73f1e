import type { ReactNode } from 'react';
import {
  Area,
  Bar,
  CartesianGrid,
  ComposedChart,
  Line,
  ReferenceLine,
  Tooltip,
  XAxis,
  YAxis,
} from 'recharts';
import { formatUsd } from '../../protocol/format.js';
import type { Cost, CostDays } from '../../protocol/records/cost.js';
import { type DayBar, dayBars, fleetLimit, type Limit, monthPoints } from './series.js';

const STILL = { isAnimationActive: false };
const LINE = { ...STILL, dot: false, strokeWidth: 2 };
const COLOURS = {
  other: 'var(--series-other)',
  billed: 'var(--text)',
  estimated: 'var(--series-0)',
  limit: 'var(--bad)',
};

interface Key {
  name: string;
  colour: string;
  isDashed?: boolean;
}

export function DaysChart({ days, cost }: { days: CostDays; cost: Cost }): ReactNode {
  const bars = dayBars(days);
  const parts = [
    ...days.series.map(({ key }, index) => ({
      name: key,
      colour: `var(--series-${index})`,
      valueOf: (bar: DayBar) => bar.parts[index] ?? 0,
    })),
    ...(bars.some(({ other }) => other > 0)
      ? [{ name: 'all others', colour: COLOURS.other, valueOf: (bar: DayBar) => bar.other }]
      : []),
  ];
  const billed = bars.some((bar) => bar.billed !== null) ? [{ name: 'billed', colour: COLOURS.billed }] : [];

  return (
    <Chart
      title={`Spend on each day, by ${days.by}`}
      data={bars}
      isApproximate={(day) => days.days.some((one) => one.day === day && one.approximateUsd > 0)}
      keys={[...parts, ...billed]}
      limit={fleetLimit(cost, 'day')}
    >
      {parts.map(({ name, colour, valueOf }, index) => (
        <Bar
          key={index}
          name={name}
          dataKey={valueOf}
          stackId="estimated"
          fill={colour}
          maxBarSize={36}
          {...STILL}
        />
      ))}
      {billed.map(({ name, colour }) => (
        <Bar key={name} name={name} dataKey="billed" fill={colour} maxBarSize={36} {...STILL} />
      ))}
    </Chart>
  );
}

export function MonthChart({ days, month }: { days: CostDays; month: Cost }): ReactNode {
  const points = monthPoints(days.days, month);
  const keys = [
    { name: 'estimated', colour: COLOURS.estimated },
    ...(month.forecastUsd === null
      ? []
      : [{ name: 'forecast, with its likely range', colour: COLOURS.estimated, isDashed: true }]),
    ...(month.billedUsd === null ? [] : [{ name: 'billed', colour: COLOURS.billed }]),
  ];
  return (
    <Chart
      title="Running total of the month"
      data={points}
      isApproximate={(day) => days.days.some((one) => one.day <= day && one.approximateUsd > 0)}
      keys={keys}
      limit={fleetLimit(month, 'month')}
    >
      <Area
        name="likely"
        dataKey="likely"
        stroke="none"
        fill={COLOURS.estimated}
        fillOpacity={0.14}
        activeDot={false}
        {...STILL}
      />
      <Line
        name="estimated"
        dataKey="estimated"
        stroke={COLOURS.estimated}
        {...LINE}
        dot={days.days.length === 1}
      />
      <Line name="forecast" dataKey="forecast" stroke={COLOURS.estimated} strokeDasharray="5 4" {...LINE} />
      <Line name="billed" dataKey="billed" stroke={COLOURS.billed} connectNulls {...LINE} />
    </Chart>
  );
}

interface ChartProps {
  title: string;
  data: { day: string }[];
  /** Whether Hal had to estimate a part of what is drawn for a day. */
  isApproximate: (day: string) => boolean;
  keys: Key[];
  limit: Limit | undefined;
  children: ReactNode;
}

function Chart({ title, data, isApproximate, keys, limit, children }: ChartProps): ReactNode {
  const limitKey = limit
    ? [
        {
          name: `${limit.stops ? 'limit' : 'alert'}, ${formatUsd(limit.usd)}`,
          colour: COLOURS.limit,
          isDashed: true,
        },
      ]
    : [];
  return (
    <figure className="chart">
      <ComposedChart
        responsive
        width="100%"
        height={260}
        data={data}
        title={title}
        barGap={1}
        margin={{ top: 12, right: 12 }}
      >
        <CartesianGrid vertical={false} stroke="var(--line)" />
        <XAxis
          dataKey="day"
          tickFormatter={(day: string) => day.slice(5)}
          stroke="var(--muted)"
          minTickGap={24}
        />
        <YAxis
          tickFormatter={(usd: number) => `$${usd}`}
          stroke="var(--muted)"
          width="auto"
          axisLine={false}
          tickLine={false}
        />
        <Tooltip
          {...STILL}
          labelFormatter={(day) =>
            typeof day === 'string' && isApproximate(day) ? `${day} (~ approximate)` : day
          }
          formatter={(value) =>
            [value]
              .flat()
              .map((usd) => formatUsd(Number(usd)))
              .join(' to ')
          }
        />
        {children}
        {limit && (
          <ReferenceLine
            y={limit.usd}
            stroke={COLOURS.limit}
            strokeDasharray="5 4"
            ifOverflow="extendDomain"
          />
        )}
      </ComposedChart>
      <figcaption className="line small">
        {[...keys, ...limitKey].map(({ name, colour, isDashed }, index) => (
          <span key={index} className="key">
            <span className={isDashed ? 'dashed' : undefined} style={{ color: colour }} />
            {name}
          </span>
        ))}
      </figcaption>
    </figure>
  );
}
