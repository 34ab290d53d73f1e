export { newId } from './ids.js';
export { rowsAfter, rowsBefore, toPage } from './paging.js';
export { type Statement, Store } from './store.js';
