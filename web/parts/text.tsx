import { type ReactNode, useSyncExternalStore } from 'react';
import { formatAge, formatTime } from '../../protocol/format.js';
import { replaceControlCharacters } from '../../protocol/text.js';

/** One of Hal's sentences, whose commands stand between backticks. */
export function Sentence({ text }: { text: string }): ReactNode {
  return replaceControlCharacters(text)
    .split(/`([^`\n]+)`/)
    .map((part, index) => (index % 2 === 1 ? <code key={index}>{part}</code> : part));
}

export function Paragraph({ text, className }: { text: string; className?: string }): ReactNode {
  return (
    <p className={className}>
      <Sentence text={text} />
    </p>
  );
}

/** Text that a person is to judge. It is never cut, and nothing in it can reorder what is shown. */
export function Verbatim({ text }: { text: string }): ReactNode {
  return <pre className="verbatim">{replaceControlCharacters(text)}</pre>;
}

/** A program's output, without its colour codes. */
export function plainOutput(text: string): string {
  return replaceControlCharacters(
    text.replace(/\p{Cc}\[[\d;]*m/gu, (code) => (code.startsWith('\u001b') ? '' : code)).trimEnd(),
  );
}

const TICK_MS = 5000;

function onTick(listener: () => void): () => void {
  const timer = setInterval(listener, TICK_MS);
  return () => clearInterval(timer);
}

export function Age({ of }: { of: string }): ReactNode {
  const age = useSyncExternalStore(onTick, () => formatAge(of, new Date()));
  return (
    <time dateTime={of} title={formatTime(of)}>
      {age}
    </time>
  );
}

/** The time of day, with the date unless that is today's. */
export function Clock({ of }: { of: string }): ReactNode {
  const [day, time] = formatTime(of).split(' ');
  const isToday = useSyncExternalStore(onTick, () =>
    formatTime(new Date().toISOString()).startsWith(day ?? ''),
  );
  return (
    <time dateTime={of} title={formatTime(of)}>
      {isToday ? time : `${day?.slice(5)} ${time?.slice(0, 5)}`}
    </time>
  );
}

/** A figure that groups its thousands. */
export function whole(count: number): string {
  return count.toLocaleString('en');
}

export function Figure({ value, children }: { value: string; children?: ReactNode }): ReactNode {
  return (
    <>
      <strong>{value}</strong> <span className="muted">{children}</span>
    </>
  );
}
