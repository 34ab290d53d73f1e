export { lockAcrossContainers } from './folder-lock.js';
export { newId } from './ids.js';
export { pageFrom, pageWithin, rowsAfter, rowsBefore, toPage } from './paging.js';
export { DATABASE_FILE, type Statement, Store, type WriteBuffer } from './store.js';
