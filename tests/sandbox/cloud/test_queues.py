"""SQS."""


def test_a_queue_has_a_url_that_the_provider_can_import_and_that_stays_on_this_machine(aws):
    name = aws.name()
    url = aws.sqs.create_queue(QueueName=name)["QueueUrl"]
    assert aws.sqs.get_queue_attributes(QueueUrl=url, AttributeNames=["All"])["Attributes"]["QueueArn"].endswith(name)
    assert aws.sqs.list_queues(QueueNamePrefix=name)["QueueUrls"] == [url]
    with aws.gap():
        assert url == f"https://sqs.us-east-1.localhost/123456789012/{name}"
