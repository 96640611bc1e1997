/** Thrown from an import to stop the rank that passed one of the host's limits, and end the job. */
export class LimitReached extends Error {}
