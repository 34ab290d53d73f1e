import { useState } from 'react';

type Place = 'localStorage' | 'sessionStorage';

const PREFIX = 'hal/';

/** A browser may refuse its storage, or find it full. The page then works without. */
function withStorage<Value>(place: Place, action: (storage: Storage) => Value): Value | undefined {
  try {
    return action(window[place]);
  } catch {
    return undefined;
  }
}

export function recall(place: Place, key: string): string {
  return withStorage(place, (storage) => storage.getItem(PREFIX + key)) ?? '';
}

export function remember(place: Place, key: string, value: string): void {
  withStorage(place, (storage) =>
    value ? storage.setItem(PREFIX + key, value) : storage.removeItem(PREFIX + key),
  );
}

export function forgetDrafts(): void {
  withStorage('sessionStorage', (storage) => storage.clear());
}

/** Typed text that outlasts a reload, a visit to another page, and a sign-in that has run out. */
export function useDraft(key: string): [string, (text: string) => void] {
  const [text, setText] = useState(() => recall('sessionStorage', key));
  return [
    text,
    (typed) => {
      setText(typed);
      remember('sessionStorage', key, typed);
    },
  ];
}
