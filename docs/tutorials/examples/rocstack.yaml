schema: 1
graph: waves
