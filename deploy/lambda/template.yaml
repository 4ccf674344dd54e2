AWSTemplateFormatVersion: "2010-09-09"
Transform: AWS::Serverless-2016-10-31
Description: drift-reporter for one EKS cluster. Run build.sh first; see docs/aws.md.

Parameters:
  EksCluster:
    Type: String
    Description: The EKS cluster's name, in this account and region.
    AllowedPattern: "[0-9A-Za-z][-0-9A-Za-z_]{0,99}"
    ConstraintDescription: must be the cluster's name, not its ARN
  StateBucket:
    Type: String
    Description: An existing S3 bucket. Many clusters can share it.
    AllowedPattern: "[a-z0-9][-a-z0-9.]{1,61}[a-z0-9]"
    ConstraintDescription: must be a bucket's name, without s3://
  StatePrefix:
    Type: String
    Default: drift-reporter/
    Description: The state's key is this, followed by the cluster's name.
    AllowedPattern: "([-0-9A-Za-z_.]+/)*"
    ConstraintDescription: must be empty or end in a slash
  SecretArn:
    Type: String
    Default: ""
    Description: The one secret that may be read. Without Config, it holds a Slack webhook URL.
    AllowedPattern: "(arn:[^:]+:secretsmanager:[^:]+:[0-9]{12}:secret:[^:*?]+)?"
    ConstraintDescription: must be the full ARN of a Secrets Manager secret
  Config:
    Type: String
    Default: ""
    Description: A config as YAML, if the Slack sink alone is not enough. Put no secret in it.
  TopicArn:
    Type: String
    Default: ""
    Description: A topic that an sns sink in Config may publish to.
    AllowedPattern: "(arn:[^:]+:sns:[^:]+:[0-9]{12}:[^:*?]+)?"
    ConstraintDescription: must be the ARN of an SNS topic
  QueueArn:
    Type: String
    Default: ""
    Description: A queue that an sqs sink in Config may send to.
    AllowedPattern: "(arn:[^:]+:sqs:[^:]+:[0-9]{12}:[^:*?]+)?"
    ConstraintDescription: must be the ARN of an SQS queue, not its URL
  Schedule:
    Type: String
    Default: rate(5 minutes)
    AllowedPattern: "(rate|cron)\\(.+\\)"
    ConstraintDescription: must be an EventBridge expression, such as rate(5 minutes)
  SubnetIds:
    Type: CommaDelimitedList
    Default: ""
    Description: For a private endpoint. The subnets also need a route to AWS and to the sinks.
  SecurityGroupIds:
    Type: CommaDelimitedList
    Default: ""
    Description: With SubnetIds, groups that may reach the cluster on port 443.

Rules:
  HasSomewhereToReport:
    Assertions:
      - Assert: !Or [!Not [!Equals [!Ref SecretArn, ""]], !Not [!Equals [!Ref Config, ""]]]
        AssertDescription: Give SecretArn, which holds a Slack webhook URL, or a Config with sinks.
  SubnetsHaveGroups:
    RuleCondition: !Not [{Fn::EachMemberEquals: [!Ref SubnetIds, ""]}]
    Assertions:
      - Assert: !Not [{Fn::EachMemberEquals: [!Ref SecurityGroupIds, ""]}]
        AssertDescription: SubnetIds needs SecurityGroupIds.

Conditions:
  HasConfig: !Not [!Equals [!Ref Config, ""]]
  HasSecret: !Not [!Equals [!Ref SecretArn, ""]]
  HasTopic: !Not [!Equals [!Ref TopicArn, ""]]
  HasQueue: !Not [!Equals [!Ref QueueArn, ""]]
  InVpc: !Not [!Equals [!Join ["", !Ref SubnetIds], ""]]

Resources:
  Function:
    Type: AWS::Serverless::Function
    Properties:
      Description: !Sub Reports GitOps drift in ${EksCluster}
      CodeUri: ../../build/lambda
      Handler: reporter.aws_lambda.handler
      Runtime: python3.13
      Architectures: [x86_64]
      MemorySize: 512
      # The run's own deadline is 240 seconds. The handler shortens it if this is lower.
      Timeout: 250
      Role: !GetAtt Role.Arn
      LoggingConfig:
        LogGroup: !Ref Logs
      VpcConfig: !If
        - InVpc
        - {SubnetIds: !Ref SubnetIds, SecurityGroupIds: !Ref SecurityGroupIds}
        - !Ref AWS::NoValue
      Environment:
        Variables:
          DRIFT_REPORTER_EKS_CLUSTER: !Ref EksCluster
          DRIFT_REPORTER_STATE: !Sub s3://${StateBucket}/${StatePrefix}${EksCluster}
          DRIFT_REPORTER_CONFIG_YAML: !If
            - HasConfig
            - !Ref Config
            - !Sub 'sinks: [{type: slack, url: {aws_secret: "${SecretArn}"}}]'
      # A run retries by itself, and the next run sends whatever it could not.
      EventInvokeConfig:
        MaximumRetryAttempts: 0
        MaximumEventAgeInSeconds: 240
      Events:
        Tick:
          Type: Schedule
          Properties:
            Schedule: !Ref Schedule

  Logs:
    Type: AWS::Logs::LogGroup
    DeletionPolicy: Delete
    UpdateReplacePolicy: Delete
    Properties:
      RetentionInDays: 30

  # It carries no access policy: rbac.yaml says what the group may do.
  ClusterAccess:
    Type: AWS::EKS::AccessEntry
    Properties:
      ClusterName: !Ref EksCluster
      PrincipalArn: !GetAtt Role.Arn
      KubernetesGroups: [drift-reporter]

  Role:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: sts:AssumeRole
            Principal: {Service: lambda.amazonaws.com}
      Policies:
        - PolicyName: drift-reporter
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: [logs:CreateLogStream, logs:PutLogEvents]
                Resource: !GetAtt Logs.Arn
              - Effect: Allow
                Action: [eks:DescribeCluster]
                Resource: !Sub arn:${AWS::Partition}:eks:${AWS::Region}:${AWS::AccountId}:cluster/${EksCluster}
              - Effect: Allow
                Action: [s3:GetObject, s3:PutObject]
                Resource: !Sub arn:${AWS::Partition}:s3:::${StateBucket}/${StatePrefix}${EksCluster}
              # Where a state that cannot be decoded is set aside.
              - Effect: Allow
                Action: [s3:PutObject]
                Resource: !Sub arn:${AWS::Partition}:s3:::${StateBucket}/${StatePrefix}${EksCluster}.unreadable
              # Without this, S3 answers the first run with 403 instead of 404.
              - Effect: Allow
                Action: [s3:ListBucket]
                Resource: !Sub arn:${AWS::Partition}:s3:::${StateBucket}
              - !If
                - HasSecret
                - {Effect: Allow, Action: ["secretsmanager:GetSecretValue"], Resource: !Ref SecretArn}
                - !Ref AWS::NoValue
              - !If
                - HasTopic
                - {Effect: Allow, Action: ["sns:Publish"], Resource: !Ref TopicArn}
                - !Ref AWS::NoValue
              - !If
                - HasQueue
                - {Effect: Allow, Action: ["sqs:SendMessage"], Resource: !Ref QueueArn}
                - !Ref AWS::NoValue
              # Lambda needs these on every resource to join a VPC...
              - !If
                - InVpc
                - Effect: Allow
                  Action:
                    - ec2:AssignPrivateIpAddresses
                    - ec2:CreateNetworkInterface
                    - ec2:DeleteNetworkInterface
                    - ec2:DescribeNetworkInterfaces
                    - ec2:DescribeSubnets
                    - ec2:UnassignPrivateIpAddresses
                  Resource: "*"
                - !Ref AWS::NoValue
              # ...but the function's code does not, and only its calls carry this key.
              - !If
                - InVpc
                - Effect: Deny
                  Action: ["ec2:*"]
                  Resource: "*"
                  Condition:
                    "Null": {"lambda:SourceFunctionArn": "false"}
                - !Ref AWS::NoValue

Outputs:
  FunctionName:
    Value: !Ref Function
  RoleArn:
    Value: !GetAtt Role.Arn
  State:
    Value: !Sub s3://${StateBucket}/${StatePrefix}${EksCluster}
