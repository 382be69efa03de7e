"""The inference cluster: policies, scheduler, load generator, board and simulator. Private."""
