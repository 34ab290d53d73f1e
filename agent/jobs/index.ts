export { type JobHooks, type JobRef, Jobs } from './jobs.js';
