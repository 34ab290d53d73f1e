import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { queryBuilder } from '../store/queries.js';
import { Store } from '../store/store.js';
import { isVisibleTo, maySee } from './visibility.js';

test('a query lets a team see exactly the projects that the code does', () => {
  const store = new Store(':memory:');
  const db = queryBuilder();
  const word = fc.string({
    unit: fc.constantFrom('a', 'A', '*', '?', '[', ']', '^', '-', '한'),
    maxLength: 3,
  });

  fc.assert(
    fc.property(fc.array(word, { maxLength: 3 }), word, (projects, name) => {
      const viewer = { team: { name: 'red', projects } };
      const row = db.selectNoFrom((eb) => eb.val(name).as('project')).as('row');
      const query = db.selectFrom(row).selectAll().where(isVisibleTo(viewer));
      expect(store.queries.first(query) !== undefined).toBe(maySee(viewer, name));
    }),
    { seed: 10, numRuns: 2000 },
  );
  store.close();
});
