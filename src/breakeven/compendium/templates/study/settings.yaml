# What the build gives each experiment's notebook, under each protocol. settings.py checks them.

smoke:
  sweep: {sizes: [1000, 10000], repeats: 2}

quick:
  sweep: {sizes: [1000, 10000, 100000, 1000000, 4000000], repeats: 7}

full:
  sweep: {sizes: [1000, 10000, 100000, 1000000, 10000000, 100000000], repeats: 15}
