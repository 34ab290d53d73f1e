import * as z from 'zod';
import { defineEvent, type EventData, type EventType } from './definition.js';

export const CUSTOM_EVENT_PREFIX = 'custom.';

export function customEvent(type: string): EventType<EventData> {
  return defineEvent({
    type,
    meaning: 'What a script has told with `halctl emit`.',
    data: z.record(z.string(), z.unknown()),
    describe: ({ message, ...others }) =>
      [typeof message === 'string' && message, Object.keys(others).length > 0 && JSON.stringify(others)]
        .filter(Boolean)
        .join(' '),
  });
}
