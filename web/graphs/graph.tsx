import { type CSSProperties, type ReactNode, useId, useMemo, useSyncExternalStore } from 'react';
import { Link } from 'wouter';
import { Empty, Scroller } from '../parts/layout.js';
import { Badge } from '../parts/marks.js';
import type { Mark } from '../parts/states.js';
import { BOXES, draw, type Shape } from './layout.js';

export interface Vertex extends Shape {
  mark: Mark;
  href: string;
  isChosen: boolean;
}

const phone = matchMedia('(max-width: 720px)');

function onWidthChange(listener: () => void): () => void {
  phone.addEventListener('change', listener);
  return () => phone.removeEventListener('change', listener);
}

/** The top of a wide graph is in its middle. */
function centre(scroller: HTMLElement | null): void {
  scroller?.scrollTo({ left: (scroller.scrollWidth - scroller.clientWidth) / 2 });
}

export function Graph({ label, vertices }: { label: string; vertices: Vertex[] }): ReactNode {
  const direction = useSyncExternalStore(onWidthChange, () => (phone.matches ? 'TB' : 'LR'));
  // States change all the time, and the shape hardly ever.
  const shapes = JSON.stringify(vertices.map(({ id, parents }) => ({ id, parents })));
  const drawing = useMemo(() => draw(JSON.parse(shapes), direction), [shapes, direction]);
  const arrow = useId();

  if (!drawing) {
    return (
      <Scroller label={label} className="graph">
        <Empty>This graph is too large to draw its edges. Choose a box to see what it comes after.</Empty>
        <div className="boxes">
          {vertices.map((vertex) => (
            <Box key={vertex.id} vertex={vertex} place={BOXES[direction]} />
          ))}
        </div>
      </Scroller>
    );
  }

  const { width, height, corners, edges } = drawing;
  return (
    <Scroller label={label} className="graph" ref={direction === 'TB' ? centre : undefined}>
      <div className="drawing" style={{ width, height }}>
        <svg width={width} height={height} aria-hidden>
          <marker
            id={arrow}
            viewBox="0 0 8 8"
            refX="8"
            refY="4"
            markerWidth="6"
            markerHeight="6"
            orient="auto"
          >
            <path d="M0,0L8,4L0,8z" />
          </marker>
          {edges.map((path) => (
            <path key={path} className="edge" d={path} markerEnd={`url(#${arrow})`} />
          ))}
        </svg>
        {vertices.map((vertex, index) => (
          <Box
            key={vertex.id}
            vertex={vertex}
            place={{ ...BOXES[direction], left: corners[index]?.x, top: corners[index]?.y }}
          />
        ))}
      </div>
    </Scroller>
  );
}

function Box({ vertex, place }: { vertex: Vertex; place: CSSProperties }): ReactNode {
  const { id, parents, mark, href, isChosen } = vertex;
  return (
    <Link
      href={href}
      title={id}
      className={`vertex ${mark.tone}`}
      aria-current={isChosen ? 'true' : undefined}
      style={place}
    >
      <strong>{id}</strong> <Badge plain cell={mark} />
      {parents.length > 0 && <span className="unseen">, after {parents.join(', ')}</span>}
    </Link>
  );
}
