# What the build gives the backtest, under every protocol. Its parameters cell says what each means.

quick:
  backtest: {timed: 3, tables: {}}
