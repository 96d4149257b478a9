def prepare(desk):
    desk.computer.window("claude-code").create_project("Atlas")
