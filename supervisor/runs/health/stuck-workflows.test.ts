import { EventEmitter } from 'node:events';
import { expect, test } from '@jest/globals';
import { eventLogOn } from '../../../test/support/event-log.js';
import { silentLog } from '../../../test/support/failures.js';
import { until } from '../../../test/support/until.js';
import { Alerts } from '../../core/alerts/alerts.js';
import { Outbox } from '../../core/outbox/outbox.js';
import { Store } from '../../core/store/store.js';
import type { RunChanges } from '../lifecycle.js';
import { sweepDeafWorkflows } from './stuck-workflows.js';

test('news that stays unread raises an alert, until the workflow reads it', async () => {
  const store = new Store(':memory:');
  const [outbox, alerts] = [new Outbox(store, silentLog), new Alerts(store, eventLogOn(store))];
  const changes = new EventEmitter<RunChanges>();
  sweepDeafWorkflows({ store, outbox, alerts, changes }, 0);

  for (const id of ['reading', 'deaf'])
    changes.emit('news', Object({ id, ended_at: null }), { version: 2, why: '' });
  changes.emit('read', 'reading', 2);
  changes.emit('read', 'deaf', 1);
  outbox.start();
  await until('the alert', () => alerts.isRaised('workflow/deaf'));
  expect(alerts.list()).toHaveLength(1);

  changes.emit('read', 'deaf', 3);
  expect(alerts.list()).toEqual([]);
  outbox.stop();
});
