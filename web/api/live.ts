import { useEffect, useState, useSyncExternalStore } from 'react';
import { isSignedOut, signedOut } from './actor.js';
import { cache } from './queries.js';
import { Refresher } from './refresher.js';
import { follow } from './stream.js';

export type Connection = 'connecting' | 'live' | 'reconnecting';

const refresher = new Refresher(cache);

function onVisibilityChange(listener: () => void): () => void {
  document.addEventListener('visibilitychange', listener);
  return () => document.removeEventListener('visibilitychange', listener);
}

/** Keeps every answer on the page current. A hidden tab lets go, as a browser has only six connections to a host. */
export function useLiveUpdates(): Connection {
  const hidden = useSyncExternalStore(onVisibilityChange, () => document.hidden);
  const [connection, setConnection] = useState<Connection>('connecting');

  useEffect(() => {
    if (hidden) return undefined;
    const stop = new AbortController();
    void follow(
      {
        opened() {
          setConnection('live');
          refresher.notice();
        },
        received: (event) => refresher.notice(event),
        lost: (error) => (isSignedOut(error) ? signedOut() : setConnection('reconnecting')),
      },
      stop.signal,
    );
    return () => stop.abort();
  }, [hidden]);

  return connection;
}
