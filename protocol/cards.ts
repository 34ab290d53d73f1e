/** The emphasis of a value, which a channel may show as a colour or an icon, or ignore. */
export type Tone = 'good' | 'attention' | 'bad' | 'muted';

export type Cell = string | { text: string; tone: Tone };

export interface Column {
  title: string;
  /** Where space is short, a column that is `optional` is left out, and one that is `wide` is cut or wrapped. */
  fit?: 'optional' | 'wide';
}

export interface Table {
  title?: string;
  columns: Column[];
  rows: Cell[][];
}

/** A follow-up command: a button in a chat, a line to type in a terminal. */
export interface Button {
  label: string;
  command: string;
  /** Its positional arguments, in order. */
  args: string[];
  /** Its other arguments, by their names in the API. */
  flags?: Record<string, string>;
  /** Limits it to one surface. A terminal line can be edited before it is run; a chat button acts at once. */
  only?: 'terminal' | 'chat';
}

/** A command's result in a form that any channel can draw. All of its text is plain text. */
export interface Card {
  title?: string;
  /** Sentences that come first and are never cut: what needs a person, or what to do next. */
  notes?: Cell[];
  fields?: { label: string; value: Cell }[];
  tables?: Table[];
  /** Text whose lines and spacing matter, such as a patch. It is never wrapped. */
  preformatted?: string;
  buttons?: Button[];
  link?: { label: string; url: string } | undefined;
  /** The path of the matching dashboard page. */
  page?: string;
}

export function textOf(cell: Cell): string {
  return typeof cell === 'string' ? cell : cell.text;
}

export function toneOf(cell: Cell): Tone | undefined {
  return typeof cell === 'string' ? undefined : cell.tone;
}

export function withTone(text: string, tone: Tone | undefined): Cell {
  return tone ? { text, tone } : text;
}

/** Takes values by label, and leaves out the empty ones. */
export function fieldsFrom(values: Record<string, Cell | null | undefined>): NonNullable<Card['fields']> {
  return Object.entries(values).flatMap(([label, value]) => (value ? [{ label, value }] : []));
}

export function workflowLink(url: string | null): Card['link'] {
  return url === null ? undefined : { label: 'Workflow', url };
}
