"""Amazon Bedrock: the Converse API, its binary streams, and its signatures."""
