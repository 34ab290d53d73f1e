import { type ComponentProps, type ReactNode, useEffect, useId } from 'react';
import { HalError } from '../../protocol/errors.js';
import { isUnreachable } from '../api/client.js';
import { Sentence } from './text.js';

export function useTitle(title: string): void {
  useEffect(() => {
    document.title = `${title} · Hal-o-swarm`;
  }, [title]);
}

interface Titled {
  title: string;
  /** What stands right after the title. */
  beside?: ReactNode;
  actions?: ReactNode;
  children: ReactNode;
}

export function Page({ title, beside, actions, children }: Titled): ReactNode {
  useTitle(title);
  return (
    <div className="page stack">
      <div className="heading">
        <h1>{title}</h1>
        {beside}
        <div className="actions">{actions}</div>
      </div>
      {children}
    </div>
  );
}

function takeFocus(element: HTMLElement | null): void {
  element?.focus({ preventScroll: true });
  element?.scrollIntoView({ block: 'nearest' });
}

/** One that `arrives` answers a choice made elsewhere on the page, so it comes into view and takes the focus. */
export function Panel({
  title,
  beside,
  actions,
  arrives,
  children,
}: Titled & { arrives?: boolean }): ReactNode {
  const id = useId();
  return (
    <section className="panel" aria-labelledby={id} {...(arrives && { ref: takeFocus, tabIndex: -1 })}>
      <div className="heading">
        <h2 id={id}>{title}</h2>
        {beside}
        <div className="actions">{actions}</div>
      </div>
      {children}
    </section>
  );
}

/** It says what to do next. */
export function Empty({ children }: { children: ReactNode }): ReactNode {
  return <p className="empty">{children}</p>;
}

export function Loading(): ReactNode {
  return <output className="empty loading">Loading…</output>;
}

export function Problem({ error }: { error: unknown }): ReactNode {
  return (
    <p role="alert" className="note bad">
      <Sentence text={HalError.from(error).explanation} />
    </p>
  );
}

interface Answered<Data> {
  of: { data: Data | undefined; error: Error | null };
  children: (data: Data) => ReactNode;
}

/** The last answer stays when a later reading fails. The frame tells of an outage, once. */
export function Answer<Data>({ of: { data, error }, children }: Answered<Data>): ReactNode {
  if (data === undefined) return error ? <Problem error={error} /> : <Loading />;
  return (
    <>
      {error && !isUnreachable(error) && <Problem error={error} />}
      {children(data)}
    </>
  );
}

/** Those with no value are left out. */
export function Facts({
  facts,
  className = 'facts',
}: {
  facts: Record<string, ReactNode>;
  className?: string;
}): ReactNode {
  return (
    <dl className={className}>
      {Object.entries(facts).map(([label, value]) =>
        value ? (
          <div key={label}>
            <dt>{label}</dt>
            <dd>{value}</dd>
          </div>
        ) : null,
      )}
    </dl>
  );
}

/** A part that scrolls by itself, also by keyboard. */
export function Scroller({
  label,
  className = '',
  ...rest
}: ComponentProps<'section'> & { label: string }): ReactNode {
  // oxlint-disable-next-line jsx-a11y/no-noninteractive-tabindex -- Safari gives a scrolling part no focus by itself.
  return <section aria-label={label} tabIndex={0} className={`scroller ${className}`} {...rest} />;
}
