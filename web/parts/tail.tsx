import { type ReactNode, useLayoutEffect, useRef } from 'react';
import { Scroller } from './layout.js';

const NEAR_END_PIXELS = 40;

/** Stays at its end as it grows, unless the reader has scrolled away. */
export function Tail({ label, children }: { label: string; children: ReactNode }): ReactNode {
  const box = useRef<HTMLElement>(null);
  const isAtEnd = useRef(true);
  useLayoutEffect(() => {
    if (isAtEnd.current) box.current?.scrollTo({ top: box.current.scrollHeight });
  });

  return (
    <Scroller
      ref={box}
      label={label}
      className="tail"
      onScroll={({ currentTarget: { scrollHeight, scrollTop, clientHeight } }) => {
        isAtEnd.current = scrollHeight - scrollTop - clientHeight < NEAR_END_PIXELS;
      }}
      // Whoever opens a folded entry wants to read it from its top.
      onClick={({ target }) => {
        if (target instanceof Element && target.closest('details:not([open]) > summary'))
          isAtEnd.current = false;
      }}
    >
      {children}
    </Scroller>
  );
}
