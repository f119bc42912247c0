repo:
  namespace: loopscope
  api: v2.0
