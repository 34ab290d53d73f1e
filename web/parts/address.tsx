import type { ReactNode } from 'react';
import { Link, useLocation } from 'wouter';
import { useSearch } from 'wouter/use-browser-location';
import { withQuery } from '../../protocol/http/dashboard.js';

type Query = Record<string, string | undefined>;

/** All that chooses a view is in the address. `linkTo` gives this page's with some of that changed. */
export function useAddress(): { query: Query; linkTo: (changes: Query) => string } {
  const [path] = useLocation();
  // The router's own hook decodes twice, which would change a name with a % in it.
  const query = Object.fromEntries([...new URLSearchParams(useSearch())].filter(([, value]) => value !== ''));
  return { query, linkTo: (changes) => withQuery(path, { ...query, ...changes }) };
}

interface Option {
  label: string;
  href: string;
  isChosen: boolean;
}

/** Links, of which one is the view that is shown. */
export function Choices({ label, options }: { label: string; options: Option[] }): ReactNode {
  return (
    <nav className="choices" aria-label={label}>
      {options.map(({ label: text, href, isChosen }) => (
        <Link key={href} href={href} aria-current={isChosen ? 'true' : undefined}>
          {text}
        </Link>
      ))}
    </nav>
  );
}

export function Pager({ next, children }: { next: string | null; children?: ReactNode }): ReactNode {
  const { query, linkTo } = useAddress();
  if (next === null && query.after === undefined) return null;
  return (
    <div className="pager">
      <span className="muted">{children}</span>
      {query.after !== undefined && <Link href={linkTo({ after: undefined })}>First page</Link>}
      {next !== null && <Link href={linkTo({ after: next })}>Next page</Link>}
    </div>
  );
}

/** Keeps what is typed in the address, under `name`, and goes back to the first page. */
export function SearchBox(props: { name: string; label: string; placeholder: string }): ReactNode {
  const { name, label, placeholder } = props;
  const { query, linkTo } = useAddress();
  const [, navigate] = useLocation();
  const search = (text: string): void =>
    navigate(linkTo({ [name]: text, after: undefined }), { replace: true });
  return (
    <input
      type="search"
      aria-label={label}
      placeholder={placeholder}
      value={query[name] ?? ''}
      onChange={({ target }) => search(target.value)}
    />
  );
}
