"""`tools: recorded`: a task's first play reaches the tools' servers, and later plays get what those answered."""
