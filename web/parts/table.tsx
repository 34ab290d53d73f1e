import type { ReactNode } from 'react';

export interface Column<Row> {
  title: string;
  cell: (row: Row) => ReactNode;
  /** `wide` takes the room that is left, and `figure` stands to the right. A phone leaves out `optional`. */
  fit?: 'wide' | 'figure' | 'optional';
}

interface Props<Row> {
  columns: Column<Row>[];
  rows: Row[];
  keyOf: (row: Row) => string;
}

export function Table<Row>({ columns, rows, keyOf }: Props<Row>): ReactNode {
  return (
    <table className="rows">
      <thead>
        <tr>
          {columns.map(({ title, fit }) => (
            <th key={title} scope="col" className={fit}>
              {title}
            </th>
          ))}
        </tr>
      </thead>
      <tbody>
        {rows.map((row) => (
          <tr key={keyOf(row)}>
            {columns.map(({ title, fit, cell }) => (
              <td key={title} className={fit} data-title={title}>
                {cell(row)}
              </td>
            ))}
          </tr>
        ))}
      </tbody>
    </table>
  );
}
