import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { Store } from '../store/store.js';
import { maySee, VISIBLE, visibleTo } from './visibility.js';

test('a query lets a team see exactly the projects that the code does', () => {
  const store = new Store(':memory:');
  const select = store.statement<object>(`SELECT 1 FROM (SELECT @name AS project) WHERE ${VISIBLE}`);
  const word = fc.string({
    unit: fc.constantFrom('a', 'A', '*', '?', '[', ']', '^', '-', '한'),
    maxLength: 3,
  });

  fc.assert(
    fc.property(fc.array(word, { maxLength: 3 }), word, (projects, name) => {
      const viewer = { team: { name: 'red', projects } };
      expect(select.get({ name, ...visibleTo(viewer) }) !== undefined).toBe(maySee(viewer, name));
    }),
    { seed: 10, numRuns: 2000 },
  );
  store.close();
});
