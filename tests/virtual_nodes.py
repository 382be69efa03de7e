"""Sleeping nodes in virtual time, so that a five-minute search takes a second."""

import heapq

import numpy as np

from breakeven.advice.size.counts import Count
from breakeven.advice.size.live import plan
from breakeven.advice.size.record import Origin, Step, Tried, completed_per_s
from breakeven.advice.size.search import search

from sleeper import Device


class VirtualNode:
    def __init__(self, kind, seed=0, budget_s=300):
        self.device, self.rng = Device(kind, seed), np.random.default_rng(seed)
        self.budget_s, self.spent_s, self.steps = budget_s, 0.0, []

    @property
    def tried(self):
        about = {"budget_s": self.budget_s, "spent_s": self.spent_s, "most_at_once": 512}
        return Tried(origin=Origin(node="virtual"), steps=self.steps, **about)

    def book(self, moment_s):
        return moment_s, self.device.book(moment_s, self.rng.random(), object())

    def closed(self, at_once, seconds, most=10**6):
        booked = [self.book(self.spent_s) for _ in range(at_once)]
        due = [(batch.end_s, place) for place, (_, batch) in enumerate(booked)]
        heapq.heapify(due)
        while len(booked) < most * at_once:
            moment_s, place = heapq.heappop(due)
            if moment_s == booked[place][1].end_s:  # or its batch has grown since
                if moment_s > self.spent_s + seconds and len(booked) >= 3 * at_once:
                    break
                place = len(booked)
                booked.append(self.book(moment_s))
            heapq.heappush(due, (booked[place][1].end_s, place))
        return self.keep(at_once, booked, booked[-1][1].end_s - self.spent_s)

    def planned(self, load, seconds, limits, gives_up):
        booked, late_at, limit_s, seen = [], [], limits.p99_ms / 1000, 0
        for moment_s in self.spent_s + plan(load, seconds, self.rng):
            while seen < len(booked) and booked[seen][1].end_s <= moment_s:
                sent_s, batch = booked[seen]
                seen += 1
                if batch.end_s - sent_s > limit_s:
                    late_at.append(seen - 1)
                    if gives_up(late_at, seen):
                        return self.keep(load, booked, moment_s - self.spent_s)
            booked.append(self.book(moment_s))
        return self.keep(load, booked, seconds)

    def keep(self, load, booked, seconds):
        latency_ms = [1000 * (batch.end_s - sent_s) for sent_s, batch in booked]
        ends_s = [batch.end_s - self.spent_s for _, batch in booked]
        rate = completed_per_s(ends_s, load) if isinstance(load, int) else 0
        self.spent_s = max(self.spent_s + seconds, *(batch.end_s for _, batch in booked))
        times = {"latency_ms": latency_ms, "held_ms": [0] * len(booked)}
        self.steps.append(Step(load=load, seconds=seconds, completed_per_s=rate, **times))
        return self.steps[-1]


def searched(kind, question, seed=0, budget_s=300, speeds=(), say=lambda text: None):
    node = VirtualNode(kind, seed, budget_s)
    return Count(search(node, budget_s, question, list(speeds), say), question)


def true_late_share(kind, question, nodes, requests=60_000):
    load = question.share(nodes)
    node = VirtualNode(kind, seed=10**6)
    step = node.planned(load, requests / load.rate_per_s, question.limits, lambda *_: False)
    return (step.against(question.limits) > 1).mean()
