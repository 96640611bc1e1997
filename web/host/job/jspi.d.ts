declare namespace WebAssembly {
  /** An import that suspends its caller until the promise that it returns, if any, is settled. */
  const Suspending: new (body: (...parameters: number[]) => unknown) => object;
}
