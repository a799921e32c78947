"""Has the agents that ask a model, and what their runs share: jobs, the frontend, the payload, the writer."""
