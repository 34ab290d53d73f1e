export function code(text: string): string {
  return `\`${text}\``;
}

export function table(titles: string[], rows: string[][]): string {
  return [tableRow(titles), `|${'---|'.repeat(titles.length)}`, ...rows.map(tableRow)].join('\n');
}

/** A bar ends a cell even inside a code span. */
function tableRow(cells: string[]): string {
  return `| ${cells.map((cell) => cell.replaceAll('|', '\\|')).join(' | ')} |`;
}

export function blocks(...texts: string[]): string {
  return texts.join('\n\n');
}
