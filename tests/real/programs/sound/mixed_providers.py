"""Three providers' own SDKs. No prompt gives the lead a role, so the program names it in a header."""

import boto3
import openai
from google import genai
from shop import RULE, look_up_fee, look_up_order, order_in

gemini = genai.Client()
bedrock = boto3.client("bedrock-runtime", region_name="eu-west-1")
gateway = openai.OpenAI(base_url="https://llm.shop.example/v1", default_headers={"X-Teamgap-Agent": "Front Desk"})


def answer(question):
    order = order_in(question)
    price = gemini.models.generate_content(
        model="gemini-2.5-flash",
        contents=f"{question}\n{look_up_order(order)}",
        config={"system_instruction": "You are the order clerk."},
    ).text
    fee = bedrock.converse(
        modelId="amazon.nova-lite-v1:0",
        system=[{"text": "You are the policy clerk."}],
        messages=[{"role": "user", "content": [{"text": f"{question}\n{look_up_fee(order)}"}]}],
    )["output"]["message"]["content"][0]["text"]
    return gateway.responses.create(model="gpt-5.4-mini", input=f"{RULE}\n{question}\n{price}\n{fee}").output_text
