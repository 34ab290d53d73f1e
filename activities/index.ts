// What workflows can ask of the supervisor. The capability that owns the data implements each step.
import type { BillingActivities } from './billing.js';
import type { CheckActivities, GateActivities, MergeActivities } from './checks.js';
import type { ErrandActivities } from './errands.js';
import type { DependencyActivities, PlanActivities } from './graphs.js';
import type { PeriodicActivities, RetentionActivities } from './periodic.js';
import type { EnvironmentActivities, ProvisionActivities } from './provision.js';
import type { CheckoutActivities, HandoverActivities, RunActivities, SessionActivities } from './runs.js';
import type { UpgradeActivities } from './upgrades.js';
import type { UsageWindowActivities } from './usage-windows.js';

export type * from './billing.js';
export type * from './checks.js';
export type * from './errands.js';
export type * from './graphs.js';
export type * from './periodic.js';
export type * from './provision.js';
export type * from './runs.js';
export type * from './upgrades.js';
export type * from './usage-windows.js';

export type Activities = RunActivities &
  SessionActivities &
  GateActivities &
  CheckActivities &
  MergeActivities &
  ErrandActivities &
  HandoverActivities &
  EnvironmentActivities &
  ProvisionActivities &
  CheckoutActivities &
  DependencyActivities &
  PlanActivities &
  PeriodicActivities &
  RetentionActivities &
  UpgradeActivities &
  UsageWindowActivities &
  BillingActivities;
