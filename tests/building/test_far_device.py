"""A workload's page, where the config asks about a device across a link."""

import json

ENTRY = "{source: md5, sizes: [16384, 65536], repeats: 3, link_mbit_per_s: 200, remote: {%s}}"


def answer_of(project):
    project.build("reports/workloads/mine.html")
    return json.loads(project.read("data/derived/tables/workloads/mine/summary.json"))["answer"]


def test_a_real_worker_and_then_a_stated_speed_lead_the_page(new_project, servers):
    project, worker = new_project(), servers.worker("--tcp=127.0.0.1:0", "--workload=md5")
    entry = ENTRY % "round_trip_ms: 15"
    project.edit("config/config.yaml", "workloads: {}", f"workloads: {{mine: {entry}}}")
    project.edit("config/config.yaml", "workers: []", f"workers: ['{worker.url}']")
    lead, *rest = answer_of(project)
    assert "over 200 Mbit/s with a round trip of 15 ms, your worker" in lead
    assert any(text.startswith("Timed on your worker") for text in rest)

    project.edit("config/config.yaml", "round_trip_ms: 15", "round_trip_ms: 5000, speed: 5")
    assert "a device 5 times as fast does not pay at size 65,536" in answer_of(project)[0]
