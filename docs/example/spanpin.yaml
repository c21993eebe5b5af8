version: 1
run:
  agent: agent:answer
  providers:
    openai:
      url: http://127.0.0.1:8377/v1    # the scripted model: python3 model.py 8377
  model:
    url: http://127.0.0.1:8377/v1
    name: scripted
    tools: tools.json
