export { rowsBefore, toPage } from './paging.js';
export { type Statement, Store } from './store.js';
